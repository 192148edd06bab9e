"""The scenario, composed of the settings of each stage."""

from pathlib import Path
from typing import Any

from pydantic import Field

from models.calibration.settings import CalibrationSettings
from models.changes import MAX_CHANGES, Change
from models.demand.settings import DemandSettings
from models.health import HealthSettings
from models.population.settings import PopulationSettings
from models.sensors.settings import MatchingSettings, SensorSettings
from models.settings import Settings
from orchestrator.cache import keys
from workers.counts.settings import CountSettings
from workers.sumo.settings import NetworkSettings, SimulationSettings

MAX_SEED = 2**31 - 1


class Scenario(Settings):
    name: str = Field(min_length=1, max_length=100)
    """Required. It names the run."""
    seed: int = Field(1, ge=0, le=MAX_SEED)
    """The same seed gives identical tables."""
    replications: int = Field(1, ge=1, le=1000)
    """Days in the same city: generated trips are drawn again, and SUMO gets another seed."""
    sumocfg: Path | None = None
    """An existing SUMO scenario, in place of `network`, `population` and `demand`."""
    network: NetworkSettings = NetworkSettings()
    population: PopulationSettings = PopulationSettings()
    demand: DemandSettings = DemandSettings()
    simulation: SimulationSettings = SimulationSettings()
    changes: dict[str, Change] = Field({}, max_length=MAX_CHANGES)
    health: HealthSettings = HealthSettings()
    sensors: SensorSettings = SensorSettings()
    counts: CountSettings = CountSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    matching: MatchingSettings = MatchingSettings()
    sweep: dict[str, list[Any]] = {}
    """Keys with the values to try. Each combination is a variant: a scenario of its own, without this."""


def seed_for(seed: int, purpose: str, part: int | str = 0) -> int:
    """Each random draw has its own seed, which follows from the scenario's."""
    return int(keys.digest(seed, purpose, part), 16) % MAX_SEED
