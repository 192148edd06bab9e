"""A map from Overpass. This module stays small, since a change to it makes users download again."""

from datetime import UTC, datetime

import requests

from models.errors import InputError, RunError
from workers import web
from workers.job import Facts, Job

SERVER_TIMEOUT_S = 300
RETRIES = 4
BACKOFF_S = 15
ROADS = "^((motorway|trunk|primary|secondary|tertiary)(_link)?|unclassified|residential|living_street)$"


def download(job: Job, *, bbox: tuple[float, float, float, float], url: str) -> Facts:
    """One query, for the roads that cars use with their nodes and turn restrictions."""
    west, south, east, north = bbox
    query = (
        f'[out:xml][timeout:{SERVER_TIMEOUT_S}];way["highway"~"{ROADS}"]({south},{west},{north},{east})->.roads;'
        '(.roads;node(w.roads);rel(bw.roads)["type"="restriction"];);out body;'
    )
    job.report(0, f"asking {url}")
    try:
        with web.session(retries=RETRIES, backoff_s=BACKOFF_S) as client:
            reply = client.post(url, data={"data": query}, timeout=(20, SERVER_TIMEOUT_S + 30))
        reply.raise_for_status()
    except requests.RequestException as error:
        raise RunError(
            f"network.osm.bbox: the map could not be downloaded from {url}. Without a connection, give an OSM "
            f"extract as network.file. ({error})"
        ) from None
    # Overpass reports a query that it gave up on inside a reply that looks like a success.
    _, remarked, remark = reply.content.partition(b"<remark>")
    if remarked or not reply.content.rstrip().endswith(b"</osm>"):
        said = remark.partition(b"</remark>")[0].decode(errors="replace").strip() or "the reply is not a whole map"
        raise RunError(f"network.osm.bbox: Overpass did not finish: {said}")
    if b"<way" not in reply.content:
        raise InputError(f"network.osm.bbox: there is no road in {list(bbox)}. The order is west, south, east, north.")
    (job.output / "map.osm").write_bytes(reply.content)
    return {"downloaded": f"{datetime.now(UTC):%Y-%m-%d}"}
