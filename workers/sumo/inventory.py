"""Finding out what a user's route files hold."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from models.demand.settings import MAX_VEHICLES
from models.errors import InputError
from models.settings import DAY_S, HOUR_S
from workers.sumo import xml_files
from workers.sumo.configuration import seconds
from workers.sumo.xml_files import Element

VEHICLES = ("vehicle", "trip")
DEPARTING = (*VEHICLES, "flow", "person", "personFlow", "container", "containerFlow")
FIXED = ("vehicle", "route", "routeDistribution", "vType", "vTypeDistribution")
PLAIN_ATTRIBUTES = {
    *("id", "depart", "from", "to", "type", "color"),
    *("departLane", "departSpeed", "departPos", "arrivalLane", "arrivalSpeed", "arrivalPos"),
}
FLOW_ATTRIBUTES = {"begin", "end", "number", "period", "probability", "vehsPerHour", "perHour"}


@dataclass
class PlainTrip:
    """A car trip or flow from one edge to another, with nothing in it that takes SUMO's own router."""

    line: int | None
    depart_s: float
    from_edge: str
    to_edge: str
    vehicles: int


@dataclass
class Inventory:
    """What a scenario's route files hold, as far as it departs in [begin_s, end_s)."""

    begin_s: float
    end_s: float = math.inf
    in_order: bool = True
    departures_s: list[float] = field(default_factory=list)
    """Of the listed vehicles."""
    outside: int = 0
    """Listed vehicles that depart before or after the simulated time."""
    has_flows: bool = False
    only_drives: bool = True
    """Whether there is nothing but vehicles that have a route or can be given one, and do not stop or reroute."""
    last_departure_s: float = 0.0
    car_types: set[str] = field(default_factory=lambda: {"DEFAULT_VEHTYPE"})
    plain_trips: dict[str, dict[int, PlainTrip]] = field(default_factory=dict)
    """By file, and by position among the root's children."""
    _expected: float = 0
    _latest_s: float = -math.inf

    def read(self, path: Path, *, included_by: tuple[str, ...] = ()) -> None:
        """Add a file from a private folder."""
        if path.name in included_by:
            raise InputError(f"{path.name} includes itself.")
        if not included_by:
            self._latest_s = -math.inf
        for position, child in enumerate(xml_files.children(path)):
            if child.tag == "include":
                self.read(path.with_name(child.attrib["href"]), included_by=(*included_by, path.name))
            elif child.tag in ("vType", "vTypeDistribution"):
                self._note_type(child)
            for element in child.iter(*DEPARTING):
                depart_s = self._note_departure(element, child)
                if depart_s is not None and element is child and self._is_plain_trip(child):
                    ends = child.attrib["from"].strip(), child.attrib["to"].strip()
                    trip = PlainTrip(child.sourceline, depart_s, *ends, _size(child, depart_s, self.end_s))
                    self.plain_trips.setdefault(path.name, {})[position] = trip
            is_simple = child.tag in FIXED or (child.tag == "trip" and self._is_plain_trip(child))
            self.only_drives &= is_simple and next(child.iter("stop", "param"), None) is None

    def _note_type(self, element: Element) -> None:
        types = list(element.iter("vType"))
        for vehicle_type in types:
            is_car = vehicle_type.get("vClass", "passenger") == "passenger"
            (self.car_types.add if is_car else self.car_types.discard)(vehicle_type.get("id", ""))
        members = [it.get("id", "") for it in types] + element.get("vTypes", "").split()
        (self.car_types.add if self.car_types.issuperset(members) else self.car_types.discard)(element.get("id", ""))

    def _note_departure(self, element: Element, top: Element) -> float | None:
        """Returns the time of a vehicle or flow that departs within the simulated time."""
        is_flow = str(element.tag).lower().endswith("flow")
        time = element.get("begin", top.get("begin", str(self.begin_s))) if is_flow else element.get("depart", "")
        depart_s = seconds(time)
        if depart_s is None:
            return None
        self.in_order &= depart_s >= self._latest_s
        # SUMO reads public transport ahead of time, so it does not hold back what follows it.
        if "line" not in element.attrib:
            self._latest_s = max(self._latest_s, depart_s)
        self.has_flows |= is_flow
        self.last_departure_s = max(self.last_departure_s, depart_s, seconds(element.get("end", "0")) or 0)
        inside = self.begin_s <= depart_s < self.end_s
        if element.tag in VEHICLES:
            self.departures_s += [depart_s] * inside
            self.outside += not inside
        self._expected += inside * (_size(element, depart_s, self.end_s) if is_flow else 1)
        if self._expected > MAX_VEHICLES:
            raise InputError(
                f"The demand has more than the limit of {MAX_VEHICLES:,} vehicles, by line {element.sourceline}."
            )
        return depart_s if inside else None

    def _is_plain_trip(self, element: Element) -> bool:
        return (
            element.tag in ("trip", "flow")
            and {"from", "to"} <= set(element.attrib) <= PLAIN_ATTRIBUTES | FLOW_ATTRIBUTES
            and element.get("type", "DEFAULT_VEHTYPE") in self.car_types
            and all(child.tag == "param" for child in element)
            # A trip back to its own edge may have to go round the block, depending on its positions.
            and (element.get("from") != element.get("to") or {"departPos", "arrivalPos"}.isdisjoint(element.attrib))
        )


def _size(element: Element, begin_s: float, simulation_end_s: float) -> int:
    """The number of vehicles in a trip or flow; for a random flow, the expected number."""
    if element.tag == "trip":
        return 1
    end_s = min(seconds(element.get("end", "")) or begin_s + DAY_S, simulation_end_s)
    period = element.get("period", "")
    per_hour = element.get("vehsPerHour", element.get("perHour", "0"))
    random_rate = element.get("probability", period.removeprefix("exp(").removesuffix(")"))
    per_s = 1 / period_s if (period_s := seconds(period)) else seconds(random_rate) or (seconds(per_hour) or 0) / HOUR_S
    size = seconds(element.get("number", "")) or round(per_s * (end_s - begin_s), 6)
    return math.ceil(size) if math.isfinite(size) else MAX_VEHICLES + 1
