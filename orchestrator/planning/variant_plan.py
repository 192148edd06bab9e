"""The steps that one variant of a scenario takes, and which settings each of them reads."""

import shutil
from collections.abc import Container
from functools import partial
from pathlib import Path

from models.errors import InputError
from models.sensors.settings import SensorMapping
from orchestrator.cache import keys
from orchestrator.loading.inputs import Inputs
from orchestrator.loading.resolution import resolve
from orchestrator.loading.scenario_file import Variant
from orchestrator.machine import Machine
from orchestrator.planning import demand_steps, stages
from orchestrator.planning.step_list import StepList
from orchestrator.planning.steps import Source, Step
from workers.counts.settings import CountMapping
from workers.sumo import configuration, programs


class VariantPlan:
    def __init__(self, variant: Variant, machine: Machine, sources: dict[object, Source]) -> None:
        scenario, inputs = variant.scenario, variant.inputs
        self.name, self.values = variant.name, variant.values
        self.scenario, self._written, self._machine = resolve(scenario, inputs), scenario, machine
        self._steps = StepList(self.scenario, self.name, sources)
        self.steps = self._steps.steps
        self.sumo_seeds = [self._sumo_seed(inputs, it) for it in range(scenario.replications)]

        self._steps.network = self._network(inputs)
        observations = self._observations()
        if inputs.sumo_files:
            routes = demand_steps.own(self._steps, inputs.sumo_files)
        elif observations and self.scenario.calibration.strategy != "none":
            # All trials share the seeds of replication 0, which makes them comparable and that day a tried one.
            routes = demand_steps.calibrated(
                self._steps, observations, partial(self._simulate, seed=self.sumo_seeds[0])
            )
        else:
            routes = demand_steps.generated(self._steps)
        self.simulations = [self._simulate(step, it, self.sumo_seeds[it]) for it, step in enumerate(routes)]
        self.collections = [
            self._steps.add(stages.COLLECT, {"simulation": it}, it.replication) for it in self.simulations
        ]
        self.scores = [
            self._steps.add(stages.SCORE, {"observations": observations, "traffic": step}, step.replication)
            for step in self.collections
            if observations and scenario.counts.file
        ]
        self.sensors = observations or self._steps.add(
            stages.SAMPLE_SENSORS,
            {"traffic": self.collections[0]},
            count=scenario.sensors.sample,
            seed=self._steps.seed("sensors"),
        )
        self.map = self._steps.add(stages.MAP, {"traffic": self.collections[0]})
        self.match = self._match(self.collections)

    def without(self, failed: Container[str]) -> None:
        """Match on the replications whose keys have not failed. That takes the first, on which sensors are placed."""
        remaining = [step for step in self.collections if step.key not in failed]
        if remaining != self.collections and self.collections[0] in remaining:
            self.steps.remove(self.match)
            self.match = self._match(remaining)

    def _sumo_seed(self, inputs: Inputs, replication: int) -> int:
        if replication:
            return self._steps.seed("sumo", replication)
        if self._written.sumocfg and inputs.sumo_files and "seed" not in self._written.model_fields_set:
            return int(inputs.sumo_files.options.get("seed", configuration.DEFAULT_SEED))
        return self._written.seed

    def _network(self, inputs: Inputs) -> Step:
        if area := self.scenario.network.osm:
            download = self._steps.add(stages.DOWNLOAD, {}, limits={"url": self._machine.overpass_url}, bbox=area.bbox)
            return self._steps.add(stages.LOAD_NETWORK, {"file": download})
        if isinstance(inputs.network, Path):
            return self._steps.add(stages.LOAD_NETWORK, self._steps.files(file=inputs.network))
        return self._steps.add(stages.GENERATE_NETWORK, {}, city=inputs.network)

    def _observations(self) -> Step | None:
        scenario = self.scenario
        if not (files := self._steps.files(sensors=scenario.sensors.file, counts=scenario.counts.file)):
            return None
        return self._steps.add(
            stages.OBSERVE,
            files,
            sensor_mapping=scenario.sensors.narrowed_to(SensorMapping),
            count_mapping=scenario.counts.narrowed_to(CountMapping),
            generated=scenario.counts.generated,
            window_s=(scenario.simulation.begin, scenario.simulation.end),
            interval_s=scenario.simulation.interval,
            holdout=scenario.calibration.holdout,
            seed=self._steps.seed("holdout"),
        )

    def _simulate(self, routes: Step, part: int | str, seed: int) -> Step:
        settings, machine = self.scenario.simulation, self._machine
        # A sumocfg keeps its own mode and times, to the letter, unless the scenario sets them.
        imposed = self._written.simulation if self._written.sumocfg else settings
        binary = _find_binary(machine.sumo_binary) if settings.backend == "traci" and machine.sumo_binary else None
        return self._steps.add(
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
        return self._steps.add(
            stages.MATCH, parents, settings=self.scenario.matching, meso=meso, seed=self._steps.seed("match")
        )


def _find_binary(name: str) -> str:
    """Our own SUMO's programs come first, since those of that name on the path are only wrappers of them."""
    found = shutil.which(programs.program(name) if Path(name).name == name else name) or shutil.which(name)
    if found is None:
        raise InputError(f'ORCHESTRATOR_SUMO_BINARY: there is no program "{name}".')
    return str(Path(found).absolute())
