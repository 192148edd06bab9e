"""How much traffic there is, and how it finds its way."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from models.settings import Settings, Share

MAX_VEHICLES = 10_000_000

Pattern = Literal["balanced", "morning_heavy", "evening_heavy"]
Routing = Literal["congestion_aware", "free_flow"]


class TrafficSettings(Settings):
    """What generated trips depend on."""

    vehicles: int = Field(10_000, ge=1, le=MAX_VEHICLES)
    """Vehicle trips that depart in the simulated time, met exactly. With counts it is only the prior."""
    pattern: Pattern = "balanced"
    """Which of the day's two peaks is the higher."""
    commuter_share: Share = 0.25
    """The share of trips made by people who come in through a gateway and leave again."""
    through_share: Share = 0.12
    """The share of trips from one gateway to another."""

    @model_validator(mode="after")
    def _shares_leave_room(self) -> Self:
        if self.commuter_share + self.through_share > 1:
            raise ValueError("commuter_share and through_share add up to more than 1")
        return self


class DemandSettings(TrafficSettings):
    files: list[Path] | None = Field(None, min_length=1, max_length=1000)
    """The user's own SUMO trips, flows or routes, in place of generated trips."""
    routing: Routing = "congestion_aware"
    """`free_flow` is one pass of quickest paths on empty roads."""
