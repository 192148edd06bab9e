"""What a schematic city is generated from: its rivers, main roads and districts in a few coordinates."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from models.errors import did_you_mean
from models.settings import Settings

BUILTIN_CITIES = Path(__file__).parent / "cities"
MAX_SPAN_DEGREES = 1.5

LonLat = tuple[Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(ge=-80, le=80)]]
Course = Annotated[list[str | LonLat], Field(min_length=2)]
"""Points to pass through, each the name of a place or `[lon, lat]`."""


class River(Settings):
    """Only the described roads cross a river, so these are its bridges."""

    width: float = Field(gt=0, le=2000)
    """Metres."""
    course: Course


class Road(Settings):
    """A two-way main road. It meets every other main road that it touches."""

    lanes: int = Field(1, ge=1, le=6)
    """In each direction."""
    course: Course


class Motorway(Settings):
    """Two carriageways that pass over everything else."""

    interchanges: list[str] = []
    """The roads and motorways that have ramps to this one where they cross it."""
    course: Course


class District(Settings):
    """A patch of local streets, where trips start and end."""

    at: LonLat
    radius: float = Field(ge=200, le=3000)
    """Metres."""
    block: float = Field(135, ge=80, le=500)
    """Metres between street corners."""
    residents: float = Field(0, ge=0)
    jobs: float = Field(0, ge=0)
    signalled: bool = False
    """Whether local streets that cross a main road here get signals."""


class CityDescription(Settings):
    """A whole city. Residents, jobs and gateway weights count only relative to their own kind."""

    name: str
    places: dict[str, LonLat] = {}
    rivers: dict[str, River] = {}
    roads: dict[str, Road] = Field(min_length=1, max_length=500)
    motorways: dict[str, Motorway] = {}
    districts: dict[str, District] = Field(min_length=1, max_length=500)
    gateways: dict[str, Annotated[float, Field(gt=0)]] = {}
    """Places where a road or motorway leaves the map, each with its weight in outside traffic."""

    def locate(self, course: Course) -> list[LonLat]:
        """The coordinates of a course's points."""
        return [self.places[point] if isinstance(point, str) else point for point in course]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        courses = [it.course for it in self.roads.values()] + [it.course for it in self.motorways.values()]
        ends = {point for course in courses for point in (course[0], course[-1]) if isinstance(point, str)}
        courses += [river.course for river in self.rivers.values()]
        named = [point for course in courses for point in course if isinstance(point, str)]
        crossing = [name for motorway in self.motorways.values() for name in motorway.interchanges]
        problems = [
            f'"{name}" is not {kind}.{did_you_mean(name, known)}'
            for kind, names, known in (
                ("a place", named, set(self.places)),
                ("a place at the end of a road or motorway", self.gateways, ends),
                ("a road or motorway", crossing, {*self.roads, *self.motorways}),
            )
            for name in names
            if name not in known
        ]
        if problems:
            raise ValueError(" ".join(problems))
        if any(len(set(self.locate(course))) < 2 for course in courses):
            raise ValueError("a course needs two different points")
        points = [point for course in courses for point in self.locate(course)]
        points += [district.at for district in self.districts.values()]
        if any(max(axis) - min(axis) > MAX_SPAN_DEGREES for axis in zip(*points, strict=True)):
            raise ValueError(f"the city spans over {MAX_SPAN_DEGREES}°. Coordinates are [lon, lat]")
        return self
