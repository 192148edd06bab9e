"""The steps that one variant of a scenario takes, and which settings each of them reads."""

import shutil
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any

from models.demand.settings import TrafficSettings
from models.errors import InputError
from models.population.settings import DiaryLayout, ModelSettings, Roles, SurveyLayout, TotalsLayout, ZoneProperties
from models.sensors.settings import SensorMapping
from orchestrator import keys, stages
from orchestrator.inputs import Inputs
from orchestrator.machine import Machine
from orchestrator.resolution import resolve
from orchestrator.scenario import seed_for
from orchestrator.scenario_file import Variant
from orchestrator.steps import Source, Stage, Step
from workers.counts.settings import CountMapping
from workers.sumo import configuration, programs
from workers.sumo.user_files import UserFiles

Parents = Mapping[str, Step | Source]
VEHICLES_A_SECOND = 4000


class VariantPlan:
    def __init__(self, variant: Variant, machine: Machine, sources: dict[object, Source]) -> None:
        """`sources` is added to, and shared with the other variants so that each file is hashed once."""
        scenario, inputs = variant.scenario, variant.inputs
        self.name, self.values, self._sources = variant.name, variant.values, sources
        self.steps: list[Step] = []
        """Each after its parents."""
        self.scenario, self._written, self._machine = resolve(scenario, inputs), scenario, machine
        self.sumo_seeds = [self._sumo_seed(inputs, it) for it in range(scenario.replications)]

        self.network = self._network(inputs)
        observations = self._observations()
        if inputs.sumo_files:
            routes = self._own_routes(inputs.sumo_files)
        elif observations and self.scenario.calibration.strategy != "none":
            routes = self._calibrated_routes(observations)
        else:
            routes = self._generated_routes()
        self.simulations = [self._simulate(step, it, self.sumo_seeds[it]) for it, step in enumerate(routes)]
        self.collections = [self._step(stages.COLLECT, {"simulation": it}, it.replication) for it in self.simulations]
        self.scores = [
            self._step(stages.SCORE, {"observations": observations, "traffic": step}, step.replication)
            for step in self.collections
            if observations and scenario.counts.file
        ]
        self.sensors = observations or self._step(
            stages.SAMPLE_SENSORS,
            {"traffic": self.collections[0]},
            count=scenario.sensors.sample,
            seed=self._seed("sensors"),
        )
        self.map = self._step(stages.MAP, {"traffic": self.collections[0]})
        self.match = self._match(self.collections)

    def without(self, failed: Container[str]) -> None:
        """Match on the replications whose keys have not failed. That takes the first, on which sensors are placed."""
        remaining = [step for step in self.collections if step.key not in failed]
        if remaining != self.collections and self.collections[0] in remaining:
            self.steps.remove(self.match)
            self.match = self._match(remaining)

    def _source(self, paths: Mapping[str, Path]) -> Source:
        return self._sources.setdefault(tuple(paths.items()), Source(paths))

    def _files(self, **paths: Path | None) -> Parents:
        return {role: self._source({path.name: path}) for role, path in paths.items() if path}

    def _step(
        self,
        stage: Stage,
        parents: Parents,
        part: int | str | None = None,
        *,
        limits: Mapping[str, object] = {},
        engine: str = "",
        **settings: object,
    ) -> Step:
        if stage.needs_network:
            parents = {"network": self.network, **parents}
        effort = self.scenario.demand.vehicles / VEHICLES_A_SECOND if stage is stages.SIMULATE else 1
        self.steps.append(Step(stage, self.scenario.name, self.name, part, parents, settings, limits, engine, effort))
        return self.steps[-1]

    def _seed(self, purpose: str, part: int | str = 0) -> int:
        return seed_for(self.scenario.seed, purpose, part)

    def _sumo_seed(self, inputs: Inputs, replication: int) -> int:
        if replication:
            return self._seed("sumo", replication)
        if self._written.sumocfg and inputs.sumo_files and "seed" not in self._written.model_fields_set:
            return int(inputs.sumo_files.options.get("seed", configuration.DEFAULT_SEED))
        return self._written.seed

    def _network(self, inputs: Inputs) -> Step:
        if area := self.scenario.network.osm:
            download = self._step(stages.DOWNLOAD, {}, limits={"url": self._machine.overpass_url}, bbox=area.bbox)
            return self._step(stages.LOAD_NETWORK, {"file": download})
        if isinstance(inputs.network, Path):
            return self._step(stages.LOAD_NETWORK, self._files(file=inputs.network))
        return self._step(stages.GENERATE_NETWORK, {}, city=inputs.network)

    def _observations(self) -> Step | None:
        scenario = self.scenario
        if not (files := self._files(sensors=scenario.sensors.file, counts=scenario.counts.file)):
            return None
        return self._step(
            stages.OBSERVE,
            files,
            sensor_mapping=scenario.sensors.narrowed_to(SensorMapping),
            count_mapping=scenario.counts.narrowed_to(CountMapping),
            generated=scenario.counts.generated,
            window_s=(scenario.simulation.begin, scenario.simulation.end),
            interval_s=scenario.simulation.interval,
            holdout=scenario.calibration.holdout,
            seed=self._seed("holdout"),
        )

    def _trips(self, traffic: TrafficSettings, parts: Iterable[int | str]) -> list[Step]:
        population, simulation = self.scenario.population, self.scenario.simulation
        layout, files = population.narrowed_to(SurveyLayout), self._files(model=population.saved_model)
        model = files.get("model") or self._step(
            stages.TRAIN,
            self._files(survey=population.survey),
            layout=layout,
            settings=population.narrowed_to(ModelSettings),
            seed=self._seed("train"),
        )
        totals, zones, diaries = population.totals, population.zones, population.diaries
        files = self._files(
            totals=totals.file, zones=zones.file, diaries=diaries.file, survey=diaries.file and population.survey
        )
        demand: dict[str, Any] = {
            "traffic": traffic.narrowed_to(TrafficSettings),
            "begin_s": simulation.begin,
            "end_s": simulation.end,
        }
        people = self._step(
            stages.POPULATE,
            {"model": model, **files},
            size=population.size,
            refine=population.refine,
            roles=population.narrowed_to(Roles),
            survey_layout=layout,
            totals_layout=totals.narrowed_to(TotalsLayout),
            zone_properties=zones.narrowed_to(ZoneProperties),
            diary_layout=diaries.narrowed_to(DiaryLayout),
            seed=self._seed("population"),
            **demand,
        )
        return [
            self._step(stages.TRIPS, {"population": people}, it, seed=self._seed("trips", it), **demand) for it in parts
        ]

    def _generated_routes(self) -> list[Step]:
        demand = self.scenario.demand
        return [
            self._step(stages.ROUTE, {"trips": trips}, it, routing=demand.routing, seed=self._seed("routes", it))
            for it, trips in enumerate(self._trips(demand, range(self.scenario.replications)))
        ]

    def _own_routes(self, files: UserFiles) -> list[Step]:
        scenario = self.scenario
        step = self._step(
            stages.ADOPT_FILES,
            {"files": self._source(files.paths)},
            options=files.options,
            links=files.links,
            begin_s=scenario.simulation.begin,
            end_s=scenario.simulation.end,
            routing=None if scenario.sumocfg else scenario.demand.routing,
            seed=self._seed("routes"),
        )
        return [step] * scenario.replications

    def _calibrated_routes(self, observations: Step) -> list[Step]:
        demand, calibration = self.scenario.demand, self.scenario.calibration
        (trips,) = self._trips(demand.model_copy(update={"vehicles": calibration.candidates}), ["prior"])
        inputs = {"observations": observations}
        inputs["candidates"] = self._step(
            stages.CANDIDATES, {**inputs, "trips": trips}, routing=demand.routing, seed=self._seed("candidates")
        )
        prior_vehicles = demand.vehicles if "vehicles" in demand.model_fields_set else None

        def fit(part: str | None, trials: Parents, *, bold: bool) -> Step:
            return self._step(
                stages.FIT, {**inputs, **trials}, part, prior_vehicles=prior_vehicles, bold=bold, seed=self._seed("fit")
            )

        def draw(weights: Step, part: int | str) -> Step:
            return self._step(
                stages.DRAW,
                {"candidates": inputs["candidates"], "fit": weights},
                part,
                is_trial=isinstance(part, str),
                seed=self._seed("draw", 0 if isinstance(part, str) else part),
            )

        def trial(name: str, earlier: Parents, *, bold: bool) -> dict[str, Step]:
            weights = fit(name, earlier, bold=bold)
            # All trials share the seeds of replication 0, which makes them comparable and that day a tried one.
            simulation = self._simulate(draw(weights, name), name, self.sumo_seeds[0])
            traffic = self._step(stages.COLLECT, {"simulation": simulation}, name)
            score = self._step(stages.SCORE, {"observations": observations, "traffic": traffic}, name)
            return {f"fit {name}": weights, f"collect {name}": traffic, f"score {name}": score}

        if calibration.strategy == "simfree":
            weights = fit(None, {}, bold=False)
        else:
            trials: dict[str, Step] = {}
            latest: dict[str, Step] = {}
            for number in range(1, calibration.iterations + 1):
                latest = trial(f"{number}-bold", latest, bold=True) | trial(f"{number}-careful", latest, bold=False)
                trials |= latest
            weights = self._step(stages.CHOOSE, trials)
        return [draw(weights, it) for it in range(self.scenario.replications)]

    def _simulate(self, routes: Step, part: int | str, seed: int) -> Step:
        settings, machine = self.scenario.simulation, self._machine
        # A sumocfg keeps its own mode and times, to the letter, unless the scenario sets them.
        imposed = self._written.simulation if self._written.sumocfg else settings
        binary = _find_binary(machine.sumo_binary) if settings.backend == "traci" and machine.sumo_binary else None
        return self._step(
            stages.SIMULATE,
            {"routes": routes},
            part,
            limits={"binary": binary, "timeout_s": settings.timeout, "stall_timeout_s": settings.stall_timeout},
            engine=keys.file_digest(Path(binary)) if binary else "",
            options=configuration.options_for(imposed) | {"seed": str(seed)},
            interval_s=settings.interval,
            backend=settings.backend,
            # The counts that calibration's trials are scored against are those of the city as it is.
            changes={name: it for name, it in self.scenario.changes.items() if it.enabled and isinstance(part, int)},
        )

    def _match(self, collections: list[Step]) -> Step:
        parents = {"sensors": self.sensors} | {str(it.replication): it for it in collections}
        meso = self.scenario.simulation.mode == "meso"
        return self._step(stages.MATCH, parents, settings=self.scenario.matching, meso=meso, seed=self._seed("match"))


def _find_binary(name: str) -> str:
    """Our own SUMO's programs come first, since those of that name on the path are only wrappers of them."""
    found = shutil.which(programs.program(name) if Path(name).name == name else name) or shutil.which(name)
    if found is None:
        raise InputError(f'ORCHESTRATOR_SUMO_BINARY: there is no program "{name}".')
    return str(Path(found).absolute())
