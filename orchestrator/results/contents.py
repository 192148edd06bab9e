"""What goes into a run's folder, and where it lies until then."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.cache.outcomes import Outcomes
from orchestrator.cache.store import Artifact, Store
from orchestrator.planning.plan import Plan
from workers.exports.views import VIEWS, view_file

TABLES = {
    "population": ["population"],
    "trips": ["trips"],
    "draw": ["trips"],
    "score": ["count_fit"],
    "collect": ["edge_metrics", "turn_counts"],
    "sensors": ["sensors"],
}
"""What each stage gives, besides `map` and `match`."""
EXPORTS = ("edges.geojson", "sensors.geojson", "virtual_sensors.add.xml")


@dataclass(frozen=True)
class Part:
    """A folder that holds some of a table's rows."""

    folder: Path
    variant: str
    replication: int | None = None


@dataclass
class Contents:
    tables: dict[str, list[Part]] = field(default_factory=lambda: defaultdict(list))
    copies: dict[Path, Path] = field(default_factory=dict)
    """Files and folders, by their place in the run's folder."""
    views: dict[str, dict[str, Path]] = field(default_factory=lambda: defaultdict(dict))
    """For the report, by variant and name."""

    def add_pictures(self, variant: str, made: Path) -> None:
        """The exports and views that `map` or `match` has made."""
        self.copies |= {Path("exports", variant, name): made / name for name in EXPORTS if (made / name).exists()}
        self.views[variant] |= {name: path for name in VIEWS if (path := view_file(made, name)).exists()}

    def add_match(self, variant: str, made: Path, replications: Iterable[int], first_day: Path) -> None:
        self.add_pictures(variant, made)
        self.copies[journeys_file(variant)] = first_day / "journeys.parquet"
        self.tables["virtual_sensors"].append(Part(made, variant))
        self.tables["augmented_counts"] += [Part(made / str(it), variant, it) for it in replications]


def journeys_file(variant: str) -> Path:
    return Path("journeys", f"{variant}.parquet")


def sumo_folder(variant: str, replication: int | None) -> Path:
    return Path("sumo", variant, str(replication))


def contents_of(plan: Plan, outcomes: Outcomes, store: Store) -> Contents:
    contents = Contents()
    for variant in plan.variants:
        made = {step: it.folder for step in variant.steps if isinstance(it := outcomes[step.key], Artifact)}
        for step, folder in made.items():
            for name in () if step.is_interim else TABLES.get(step.stage.name, ()):
                contents.tables[name].append(Part(folder, variant.name, step.replication))
        if variant.map in made:
            contents.add_pictures(variant.name, made[variant.map])
        if variant.match in made:
            replications = (int(role) for role in variant.match.parents if role.isdigit())
            contents.add_match(variant.name, made[variant.match], replications, made[variant.collections[0]])
        for step in variant.simulations:
            # A failed simulation's folder is kept too, so that the failure can be repeated in plain SUMO.
            if (folder := made.get(step, store.draft(step.key))).exists():
                contents.copies[sumo_folder(variant.name, step.replication)] = folder
    return contents
