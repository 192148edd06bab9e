"""The steps that a scenario takes, and which settings each of them reads."""

import math
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from models.errors import InputError
from models.settings import DAY_S
from orchestrator import keys
from orchestrator.inputs import Inputs
from orchestrator.machine import Machine
from orchestrator.scenario import MAX_SEED, Scenario
from orchestrator.steps import Source, Stage, Step
from workers.sumo import configuration, programs
from workers.sumo.settings import MAX_INTERVALS
from workers.sumo.user_files import UserFiles

VARIANT = "base"

GENERATE_NETWORK = Stage("network", "workers.stages.network", "generate", memory_gb=0.5)
LOAD_NETWORK = Stage("network", "workers.stages.network", "load", memory_gb=1)
TRAIN = Stage("train", "workers.stages.population", "train", memory_gb=1)
POPULATE = Stage("population", "workers.stages.population", "populate", memory_gb=1)
TRIPS = Stage("trips", "workers.stages.trips", "trips", memory_gb=0.5)
ROUTE = Stage("routes", "workers.stages.routes", "route_generated", memory_gb=1)
ADOPT_FILES = Stage("routes", "workers.stages.routes", "adopt_files", memory_gb=1)
SIMULATE = Stage("simulate", "workers.stages.simulate", "simulate", memory_gb=1)
COLLECT = Stage("collect", "workers.stages.collect", "collect", memory_gb=1)
SAMPLE_SENSORS = Stage("sensors", "workers.stages.sensors", "sample", memory_gb=0.5)
MATCH = Stage("match", "workers.stages.match", "match", memory_gb=1)


class Plan:
    def __init__(self, scenario: Scenario, inputs: Inputs, machine: Machine) -> None:
        self.steps: list[Step] = []
        """Each after its parents."""
        self.sources: list[Source] = []
        self.scenario = _resolve(scenario, inputs)
        self.sumo_seeds = [self._sumo_seed(scenario, inputs, it) for it in range(scenario.replications)]

        if isinstance(inputs.network, Path):
            self.network = self._step(LOAD_NETWORK, {"file": self._source({inputs.network.name: inputs.network})})
        else:
            self.network = self._step(GENERATE_NETWORK, {}, city=inputs.network)
        routes = self._own_routes(inputs.sumo_files) if inputs.sumo_files else self._generated_routes(inputs.survey)
        self.simulations = [self._simulate(it, step, scenario, machine) for it, step in enumerate(routes)]
        self.collections = [
            self._step(COLLECT, {"network": self.network, "simulation": step}, step.replication)
            for step in self.simulations
        ]
        self.sensors = self._step(
            SAMPLE_SENSORS,
            {"network": self.network, "traffic": self.collections[0]},
            count=scenario.sensors.sample,
            seed=self._seed("sensors"),
        )
        self._match(self.collections)

    def without(self, failed: Iterable[Step]) -> None:
        """Match on the replications that remain. That takes the first, on which sensors are placed."""
        remaining = [step for step in self.collections if step not in set(failed)]
        if remaining[:1] == self.collections[:1]:
            self.steps.pop()
            self._match(remaining)

    def _source(self, paths: Mapping[str, Path]) -> Source:
        self.sources.append(Source(paths))
        return self.sources[-1]

    def _step(
        self,
        stage: Stage,
        parents: Mapping[str, Step | Source],
        replication: int | None = None,
        **settings: object,
    ) -> Step:
        self.steps.append(Step(stage, self.scenario.name, VARIANT, replication, parents, settings))
        return self.steps[-1]

    def _seed(self, purpose: str, replication: int = 0) -> int:
        return int(keys.digest(self.scenario.seed, purpose, replication), 16) % MAX_SEED

    def _sumo_seed(self, written: Scenario, inputs: Inputs, replication: int) -> int:
        if replication:
            return self._seed("sumo", replication)
        if written.sumocfg and inputs.sumo_files and "seed" not in written.model_fields_set:
            return int(inputs.sumo_files.options.get("seed", configuration.DEFAULT_SEED))
        return written.seed

    def _generated_routes(self, survey: Path | None) -> list[Step]:
        scenario = self.scenario
        demand = {
            "traffic": scenario.demand.traffic,
            "begin_s": scenario.simulation.begin,
            "end_s": scenario.simulation.end,
        }
        model = self._step(
            TRAIN,
            {"survey": self._source({survey.name: survey})} if survey else {},
            steps=scenario.population.training_steps,
            seed=self._seed("train"),
        )
        population = self._step(
            POPULATE,
            {"network": self.network, "model": model},
            None,
            size=scenario.population.size,
            seed=self._seed("population"),
            **demand,
        )
        routes = []
        for it in range(scenario.replications):
            parents = {"network": self.network, "population": population}
            trips = self._step(TRIPS, parents, it, seed=self._seed("trips", it), **demand)
            parents = {"network": self.network, "trips": trips}
            routes.append(
                self._step(ROUTE, parents, it, routing=scenario.demand.routing, seed=self._seed("routes", it))
            )
        return routes

    def _own_routes(self, files: UserFiles) -> list[Step]:
        scenario = self.scenario
        step = self._step(
            ADOPT_FILES,
            {"network": self.network, "files": self._source(files.paths)},
            options=files.options,
            links=files.links,
            begin_s=scenario.simulation.begin,
            end_s=scenario.simulation.end,
            routing=None if scenario.sumocfg else scenario.demand.routing,
            seed=self._seed("routes"),
        )
        return [step] * scenario.replications

    def _simulate(self, replication: int, routes: Step, written: Scenario, machine: Machine) -> Step:
        settings = self.scenario.simulation
        # A sumocfg keeps its own mode and times, to the letter, unless the scenario sets them.
        imposed = written.simulation if written.sumocfg else settings
        options = configuration.mode_options(imposed.mode) if imposed.mode else {}
        options |= {
            name: str(time) for name, time in (("begin", imposed.begin), ("end", imposed.end)) if time is not None
        }
        options["seed"] = str(self.sumo_seeds[replication])
        binary = _find_binary(machine.sumo_binary) if settings.backend == "traci" and machine.sumo_binary else None
        self.steps.append(
            Step(
                SIMULATE,
                self.scenario.name,
                VARIANT,
                replication,
                {"network": self.network, "routes": routes},
                {"options": options, "interval_s": settings.interval, "backend": settings.backend},
                limits={
                    "binary": binary,
                    "timeout_s": settings.timeout,
                    "stall_timeout_s": settings.stall_timeout,
                },
                engine=keys.file_digest(Path(binary)) if binary else "",
            )
        )
        return self.steps[-1]

    def _match(self, collections: list[Step]) -> None:
        parents = {"network": self.network, "sensors": self.sensors} | {str(it.replication): it for it in collections}
        self._step(MATCH, parents, settings=self.scenario.matching, seed=self._seed("match"))


def _find_binary(name: str) -> str:
    """Our own SUMO's programs come first, since those of that name on the path are only wrappers of them."""
    found = shutil.which(programs.program(name) if Path(name).name == name else name) or shutil.which(name)
    if found is None:
        raise InputError(f'ORCHESTRATOR_SUMO_BINARY: there is no program "{name}".')
    return str(Path(found).absolute())


def _resolve(scenario: Scenario, inputs: Inputs) -> Scenario:
    """The scenario with the mode and times that will hold."""
    settings = scenario.simulation
    own = inputs.sumo_files.options if inputs.sumo_files else {"end": str(DAY_S)}
    own_begin_s, own_end_s = configuration.time_span(own)
    begin_s = math.floor(own_begin_s) if settings.begin is None else settings.begin
    end_s = settings.end or (None if own_end_s is None else math.ceil(own_end_s))
    if end_s is not None and end_s <= begin_s:
        raise InputError(
            f"{scenario.name}: the simulation begins at {begin_s} s but ends at {end_s} s. Set simulation.end."
        )
    if end_s is not None and (end_s - begin_s) / settings.interval > MAX_INTERVALS:
        raise InputError(
            f"{scenario.name}: simulation.interval gives more than the limit of {MAX_INTERVALS:,} intervals."
        )
    own_mode = "micro" if scenario.sumocfg and not configuration.is_on(own, "mesosim") else "meso"
    resolved = settings.model_copy(update={"begin": begin_s, "end": end_s, "mode": settings.mode or own_mode})
    return scenario.model_copy(update={"simulation": resolved})
