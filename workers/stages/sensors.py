"""The physical sensors."""

import numpy as np

from models import tables
from models.road_graph import RoadGraph
from models.sensors.sampling import sample_sensors
from models.sensors.traffic import Traffic
from workers.job import Facts, Job


def sample(job: Job, *, count: int | None, seed: int) -> Facts:
    graph = RoadGraph.load(job.inputs["network"])
    traffic = Traffic.load(job.inputs["traffic"], job.facts["traffic"]["bounds_s"], graph)
    edges = sample_sensors(traffic.totals(), count, np.random.default_rng(seed))
    ids = [f"S{number + 1:0{len(str(len(edges)))}}" for number in range(len(edges))]
    columns = {"sensor_id": ids, "edge_id": graph.ids_of(edges), "site_id": ids, "matched_by": ["sample"] * len(edges)}
    columns |= dict.fromkeys(("distance_m", "angle", "doubt"), [None] * len(edges))
    tables.write(job.output, "sensors", tables.make("sensors", columns))
    return {"notices": ["The sensors are a random sample of edges. All counts are simulated, not measured."]}
