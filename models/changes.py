"""What-if changes to the roads for a time: closed edges, closed lanes and other speed limits."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from models.settings import MAX_TIME_S, Seconds, Settings, Words, one_or_several

MAX_CHANGES = 1000


class Change(Settings):
    edges: Words = Field(min_length=1, max_length=50_000)
    """The ids of the edges that it changes. Each direction of a road is an edge."""
    closed: bool = False
    """Closes them to all but those who have no other way, such as trips that start or end there."""
    closed_lanes: Annotated[list[Annotated[int, Field(ge=0)]], one_or_several(int)] = []
    """Closes these lanes, counted from 0 at the kerb."""
    speed_kmh: float | None = Field(None, ge=1, le=300)
    """The speed limit."""
    begin: Seconds = 0
    """When it starts."""
    end: Seconds = MAX_TIME_S
    """When it ends. By default it lasts."""
    enabled: bool = True
    """Sweep this over `[false, true]` to compare the city with and without the change."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.closed or self.closed_lanes or self.speed_kmh):
            raise ValueError(
                "should have closed: true, closed_lanes or speed_kmh. To switch it off, set enabled: false"
            )
        if self.end <= self.begin:
            raise ValueError("should end after it begins")
        return self
