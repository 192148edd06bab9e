"""From a description to a whole schematic city."""

from collections import Counter

import numpy as np
import shapely

from models.schematic.description import CityDescription
from models.schematic.layout import Layout
from models.schematic.motorways import add_motorways, find_interchanges
from models.schematic.roads import add_roads
from models.schematic.streets import add_streets, outline


def draw_city(city: CityDescription) -> Layout:
    """The same description always gives the same city, whatever the scenario's seed."""
    rng = np.random.default_rng(0)
    layout = Layout(city)
    outlines = [outline(layout, district, rng) for district in city.districts.values()]
    water = shapely.union_all([layout.curve(river.course).buffer(river.width / 2) for river in city.rivers.values()])
    verges = [layout.curve(motorway.course).buffer(60) for motorway in city.motorways.values()]
    barriers = shapely.union_all([water, *verges])
    interchanges = find_interchanges(layout)
    corners = add_roads(
        layout,
        ramp_ends=[xy for interchange in interchanges for xy in interchange.terminals],
        built_up=shapely.union_all(outlines).buffer(80),
        barriers=barriers,
    )
    add_motorways(layout, interchanges)
    add_streets(layout, outlines, corners, barriers, rng)
    signalled = [patch for patch, it in zip(outlines, city.districts.values(), strict=True) if it.signalled]
    _add_signals(layout, shapely.union_all(signalled))
    return layout


def _add_signals(layout: Layout, centre: shapely.Geometry) -> None:
    """Signals stand where main roads or ramps meet, and in the centre where a street crosses a main road."""
    arms = Counter((node, link.kind) for link in layout.links for node in (link.start, link.end))
    for index, node in enumerate(layout.nodes):
        main_arms = arms[index, "primary"] + arms[index, "secondary"]
        crossed_in_centre = arms[index, "street"] >= 2 and shapely.Point(node.xy).within(centre)
        node.signalled = main_arms > 0 and (main_arms + arms[index, "ramp"] >= 3 or crossed_in_centre)
