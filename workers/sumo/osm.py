"""Building a SUMO network from an OpenStreetMap extract."""

from pathlib import Path

import osmium

from models.errors import InputError
from workers.sumo import netconvert, programs

TYPE_MAPS = ("osmNetconvert.typ.xml", "osmNetconvertUrbanDe.typ.xml")
OPTIONS = (
    "--keep-edges.by-vclass=passenger",
    "--remove-edges.by-type=highway.service,highway.track,highway.services,highway.unsurfaced",
    "--keep-edges.components=1",
    "--geometry.remove",
    # Edges too short to hold a car, inside what is really one junction, are where simulated cities lock up.
    "--junctions.join",
    "--junctions.join-dist=20",
    # Four cars can wait for each other for ever under right-before-left.
    "--junctions.right-before-left.speed-threshold=0",
    "--no-turnarounds.except-deadend",
    "--tls.guess-signals",
    "--tls.discard-simple",
    # Meso has no detectors with which to actuate signals.
    "--tls.default-type=static",
    "--output.street-names",
    "--no-warnings",
)


def import_map(source: Path, target: Path) -> None:
    type_files = ",".join(f"${{SUMO_HOME}}/data/typemap/{name}" for name in TYPE_MAPS)
    try:
        with netconvert.converting(target, "--osm-files=map.osm", f"--type-files={type_files}", *OPTIONS) as folder:
            if source.suffix.lower() == ".pbf":
                _roads_to_xml(source, folder / "map.osm")
            else:
                (folder / "map.osm").symlink_to(source)
    except programs.ProgramError as error:
        raise InputError(f"{source.name} gives no road network. {error}") from None


def _roads_to_xml(source: Path, target: Path) -> None:
    """netconvert reads only XML."""
    try:
        with osmium.BackReferenceWriter(target, ref_src=osmium.io.File(source, "pbf"), remove_tags=False) as writer:
            for item in osmium.FileProcessor(
                osmium.io.File(source, "pbf"), osmium.osm.WAY | osmium.osm.RELATION
            ).with_filter(osmium.filter.KeyFilter("highway", "restriction")):
                writer.add(item)
    except RuntimeError as error:
        raise InputError(f"{source.name} is damaged or is not a PBF file: {error}") from None
