"""Filling in the settings whose defaults depend on other settings or on the user's files."""

import math

from models.errors import InputError
from models.settings import DAY_S
from orchestrator.loading.inputs import Inputs
from orchestrator.loading.scenario import Scenario
from workers.sumo import configuration
from workers.sumo.settings import MAX_INTERVALS, PATIENCE_S, SimulationSettings

CANDIDATES = 100_000


def resolve(scenario: Scenario, inputs: Inputs) -> Scenario:
    calibration = scenario.calibration
    can_calibrate = scenario.counts.file is not None and inputs.sumo_files is None
    strategy = calibration.strategy or ("simfree" if can_calibrate else "none")
    if strategy != "none" and not can_calibrate:
        raise InputError(f"{scenario.name}: calibration.strategy needs counts.file, and generated demand to reweight.")
    candidates = calibration.candidates or max(CANDIDATES, scenario.demand.vehicles)
    calibration = calibration.model_copy(update={"strategy": strategy, "candidates": candidates})
    return scenario.model_copy(update={"simulation": _simulation(scenario, inputs), "calibration": calibration})


def _simulation(scenario: Scenario, inputs: Inputs) -> SimulationSettings:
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
    mode = settings.mode or ("micro" if scenario.sumocfg and not configuration.is_on(own, "mesosim") else "meso")
    patience_s = settings.patience or (PATIENCE_S if mode == "meso" and not scenario.sumocfg else None)
    return settings.model_copy(update={"begin": begin_s, "end": end_s, "mode": mode, "patience": patience_s})
