"""How demand is fitted to counts."""

from typing import Literal

from pydantic import Field

from models.demand.settings import MAX_VEHICLES
from models.settings import Settings


class CalibrationSettings(Settings):
    strategy: Literal["none", "simfree", "simbased"] | None = None
    """By default simfree if there are counts and the demand is generated."""
    holdout: float = Field(0, ge=0, lt=1)
    """The share of sensors that are kept out of the fit, and only score it."""
    candidates: int | None = Field(None, ge=100, le=MAX_VEHICLES)
    """How many of the population's trips the fit chooses from. By default 100,000, or `demand.vehicles` if more."""
    iterations: int = Field(5, ge=1, le=50)
    """For simbased. Each simulates two candidates."""
