"""The network, as SUMO's file and as a road graph."""

import gzip
import shutil
from pathlib import Path

from models.schematic.city import draw_city
from models.schematic.description import CityDescription
from workers.job import Facts, Job
from workers.sumo import netconvert, osm, user_files
from workers.sumo.file_names import NETWORK
from workers.sumo.network_file import read_network
from workers.sumo.xml_files import is_zipped, open_bytes, root_of


def generate(job: Job, *, city: CityDescription) -> Facts:
    netconvert.build_network(draw_city(city), job.output / NETWORK)
    return _compile(job, job.output / NETWORK)


def load(job: Job) -> Facts:
    source = job.file("file")
    if source.suffix.lower() == ".pbf" or root_of(source).tag == "osm":
        osm.import_map(source, job.output / NETWORK)
        return _compile(job, job.output / NETWORK) | {"notices": ["Map data © OpenStreetMap contributors, ODbL."]}
    facts = _compile(job, source)
    if user_files.mentions_files(source):
        user_files.copy_private(source, job.output / NETWORK, links={})
    elif is_zipped(source):
        shutil.copyfile(source, job.output / NETWORK)
    else:
        with open_bytes(source) as plain, gzip.GzipFile(job.output / NETWORK, "wb", 1, mtime=0) as zipped:
            shutil.copyfileobj(plain, zipped)
    return facts


def _compile(job: Job, path: Path) -> Facts:
    graph, about = read_network(path)
    city = about["schematic"]
    graph.save(job.output)
    notices = [f"The network is a schematic {city}, generated from a short description. It is not the real map."]
    return about | {"edges": graph.edge_count, "schematic": city is not None, "notices": notices if city else []}
