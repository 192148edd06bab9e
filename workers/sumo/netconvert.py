"""Running netconvert, and building a SUMO network from a schematic city's layout."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import shapely
from lxml import etree

from models.arrays import Floats
from models.schematic.layout import Layout, Link
from workers.sumo import programs, xml_files

PRIORITIES = {"motorway": 13, "primary": 12, "secondary": 11, "ramp": 9, "street": 3}
OPTIONS = (
    "--proj.utm",
    "--no-turnarounds.except-deadend",
    "--tls.cycle.time=80",
)


@contextmanager
def converting(target: Path, *options: str) -> Iterator[Path]:
    """Gives a folder to put netconvert's inputs in, and then has it make `target` from them."""
    with TemporaryDirectory(dir=target.parent) as scratch:
        yield Path(scratch)
        arguments = (*options, "--xml-validation=never", f"--output-file={target.name}")
        programs.run(programs.program("netconvert"), *arguments, folder=Path(scratch))
        Path(scratch, target.name).rename(target)


def build_network(layout: Layout, target: Path) -> None:
    """Write a geo-referenced network. Each edge carries its land use and the name of the schematic city."""
    with converting(target, "--node-files=schematic.nod.xml", "--edge-files=schematic.edg.xml", *OPTIONS) as folder:
        with xml_files.writing(folder / "schematic.nod.xml", "nodes") as write:
            for index, node in enumerate(layout.nodes):
                lon, lat = layout.to_lon_lat(node.xy)
                kind = "traffic_light" if node.signalled else "priority"
                write(etree.Element("node", id=f"n{index}", x=f"{lon:.7f}", y=f"{lat:.7f}", type=kind))
        with xml_files.writing(folder / "schematic.edg.xml", "edges") as write:
            for index, link in enumerate(layout.links):
                shape = layout.to_lon_lat(shapely.get_coordinates(link.line))
                write(_edge(layout, link, f"{link.kind}{index}", link.start, link.end, shape))
                if link.two_way:
                    write(_edge(layout, link, f"-{link.kind}{index}", link.end, link.start, shape[::-1]))


def _edge(layout: Layout, link: Link, edge_id: str, start: int, end: int, shape: Floats) -> xml_files.Element:
    edge = etree.Element(
        "edge",
        {"from": f"n{start}", "to": f"n{end}"},
        id=edge_id,
        name=link.name,
        priority=str(PRIORITIES[link.kind]),
        numLanes=str(link.lanes),
        speed=f"{link.speed_ms:.2f}",
        shape=" ".join(f"{lon:.7f},{lat:.7f}" for lon, lat in shape),
    )
    etree.SubElement(edge, "param", key="schematic", value=layout.city.name)
    land_use = {
        "residents": link.residents / 2,
        "jobs": link.jobs / 2,
        "entry": layout.nodes[start].gateway_weight,
        "exit": layout.nodes[end].gateway_weight,
    }
    for key, value in land_use.items():
        if value:
            etree.SubElement(edge, "param", key=f"landuse.{key}", value=f"{value:.4g}")
    return edge
