"""A summary's figures as tables of text, the same on the screen and in the report."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from orchestrator.display.text_table import Table
from orchestrator.loading.sweep import BASE
from orchestrator.results.summary import Summary

Columns = Mapping[str, Callable[[Summary], str]]
NONE = "–"
NAMES_SHOWN = 8


def number(value: float | None, form: str = ",.1f", unit: str = "") -> str:
    return NONE if value is None else f"{value:{form}}{unit}"


def spread(interval: Summary | None, form: str, unit: str = "") -> str:
    """A mean, and half the width of its confidence interval."""
    if interval is None:
        return NONE
    half = "" if interval["low"] is None else f" ± {interval['high'] - interval['mean']:{form}}"
    return f"{interval['mean']:{form}}{half}{unit}"


def names(many: Sequence[str]) -> str:
    return ", ".join(many[:NAMES_SHOWN]) + (f" and {len(many) - NAMES_SHOWN:,} more" if many[NAMES_SHOWN:] else "")


def of_variant(entry: Summary) -> str:
    return "" if entry["variant"] == BASE else f" of {entry['variant']}"


def table(columns: Columns, rows: Iterable[Summary]) -> Table:
    return [list(columns), *([cell(row) for cell in columns.values()] for row in rows)]


def vehicles(simulations: Sequence[Summary]) -> Table:
    columns: Columns = {
        "replication": lambda it: str(it["replication"]),
        "planned": lambda it: f"{it['planned']:,}",
        "arrived": lambda it: f"{it['arrived']:,}",
        "running": lambda it: f"{it['running']:,} ({it['stuck']:,} stuck)",
        "not inserted": lambda it: f"{it['never_inserted']:,}",
        "unroutable": lambda it: f"{it['unroutable']:,}",
        "teleports": lambda it: f"{it['teleports']:,}",
        "mean trip": lambda it: f"{it['mean_trip_m'] / 1000:.1f} km",
        "time loss": lambda it: f"{it['mean_time_loss_s']:.0f} s",
    }
    return table(columns, simulations)


def _errors(kind: str) -> Columns:
    return {
        "RMSE": lambda it: number((it[kind] or {}).get("rmse")),
        "MAE": lambda it: number((it[kind] or {}).get("mae")),
        "of mean": lambda it: number((it[kind] or {}).get("relative_mae"), ".1%"),
    }


PLACEMENT: Columns = {
    "placed": lambda it: f"{it['placed']:,}",
    "hops": lambda it: number(it["mean_hops"]),
    "distance": lambda it: number(it["mean_distance_m"], ",.0f", " m"),
    "new road": lambda it: number(it["newly_covered_m"] / 1000, unit=" km"),
}


def methods(variant: Summary) -> Table:
    columns: Columns = {"method": lambda it: it["method"], **PLACEMENT, **_errors("common")}
    return table(columns, (result | {"method": method} for method, result in variant["errors"].items()))


def about_methods(variant: Summary) -> str:
    result = next(iter(variant["errors"].values()))
    if result["held_out_on"] is None:
        return "With one replication and one interval, nothing is left to score them on."
    return (
        f"Errors are vehicles an interval, held out ({result['held_out_on']}), "
        f"at the {result['common_sensors']:,} sensors that all methods placed."
    )


def trade_off(variant: Summary) -> Table:
    columns: Columns = {"at least": lambda it: f"{it['min_distance']:,} m", **PLACEMENT, **_errors("held_out")}
    return table(columns, variant["trade_off"])


def count_errors(simulations: Sequence[Summary], *, calibrated: bool) -> Table:
    kinds = {"fitted": " fitted" if calibrated else "", "held_out": " held out"}
    columns: Columns = {
        "sensors": lambda it: f"{it['sensors']:,}{kinds[it['kind']]}",
        "replication": lambda it: str(it["replication"]),
        "GEH < 5": lambda it: f"{it['geh_under_5']:.1%}",
        "RMSE": lambda it: number(it["rmse"]),
        "MAE": lambda it: number(it["mae"]),
    }
    rows = (
        it | errors | {"kind": kind}
        for kind in kinds
        for it in simulations
        if (errors := it.get("count_errors", {}).get(kind))
    )
    return table(columns, rows)


def variants(summary: Summary) -> Table:
    def result(variant: Summary, method: str | None = None) -> Summary:
        return dict(variant["errors"].get(method or variant["scenario"]["matching"]["method"], {}))

    def against_counts(variant: Summary) -> str:
        first = next(it for it in summary["simulations"] if it["variant"] == variant["name"]).get("count_errors", {})
        return " / ".join(number((first.get(kind) or {}).get("rmse")) for kind in ("fitted", "held_out"))

    has_counts = any("count_errors" in it for it in summary["simulations"])
    columns: Columns = {
        "variant": lambda it: it["name"],
        "status": lambda it: it["status"],
        "teleports": lambda it: number(it["over_replications"].get("teleports", {}).get("mean"), ",.0f"),
        "time loss": lambda it: spread(it["over_replications"].get("mean_time_loss_s"), ".0f", " s"),
        **({"count RMSE, fitted / held out": against_counts} if has_counts else {}),
        "placed": lambda it: number(result(it).get("placed"), ","),
        "RMSE": lambda it: spread(result(it).get("held_out_rmse"), ".1f"),
        "MAE of mean": lambda it: number((result(it).get("held_out") or {}).get("relative_mae"), ".1%"),
        "greedy's RMSE": lambda it: spread(result(it, "greedy").get("held_out_rmse"), ".1f"),
    }
    return table(columns, summary["variants"])


def about_variants(summary: Summary) -> str:
    methods = " or ".join(dict.fromkeys(it["scenario"]["matching"]["method"] for it in summary["variants"]))
    return f"Means over replications, ± their 95% confidence. The virtual sensors' errors ({methods}) are held out."
