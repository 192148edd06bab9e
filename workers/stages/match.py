"""Physical sensors, their virtual counterparts, and the augmented counts of every replication."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models import tables
from models.arrays import Floats, Ints
from models.calibration.observations import Observations
from models.journeys import Journeys
from models.road_graph import RoadGraph
from models.sensors import greedy
from models.sensors.augmentation import augment, count_pairs, errors, own_counts
from models.sensors.candidates import find_candidates, shared_flow
from models.sensors.settings import MatchingSettings
from workers.job import Facts, Job
from workers.stages.sensors import load_traffic

EVEN, ODD = slice(0, None, 2), slice(1, None, 2)


def match(job: Job, *, settings: MatchingSettings, seed: int) -> Facts:
    """Place on replication 0. The inputs named by a number are the replications that finished."""
    graph = RoadGraph.load(job.inputs["network"])
    sensors = _one_for_each_edge(tables.read(job.inputs["sensors"], "sensors"))
    measured = Observations.load(job.inputs["sensors"]) if "counts" in job.facts["sensors"] else None
    sensor_edges = graph.index_of(sensors["edge_id"])
    fitted = load_traffic(job, "0", graph)
    journeys = Journeys.load(job.inputs["0"])
    turns = tables.read(job.inputs["0"], "turn_counts").filter(pc.field("to_edge").is_valid())

    def place(intervals: slice) -> tuple[Ints, pa.Array, pa.Array]:
        """Each sensor's virtual edge (or -1), hops and score, judged by these intervals alone."""
        driven = turns.filter(pc.is_in(turns["begin"], pa.array(fitted.bounds_s[:-1][intervals])))
        arcs = graph.index_of(driven["from_edge"]), graph.index_of(driven["to_edge"])
        pairs = find_candidates(sensor_edges, *arcs, graph.edge_count, settings.hops)
        flow = shared_flow(pairs, sensor_edges, journeys, fitted.bounds_s, graph.edge_count)
        own, other = (fitted.series(settings.metric, edges) for edges in (sensor_edges[pairs.sensor], pairs.edge))
        scores = greedy.score(flow[:, intervals], np.abs(own - other)[:, intervals], settings.alpha)
        accepted = greedy.assign(pairs, scores, len(sensors), settings.epsilon, np.random.default_rng(seed))
        chosen = pa.array(accepted, mask=accepted < 0)
        return (
            np.append(pairs.edge, -1)[accepted],
            pa.array(pairs.hops).take(chosen),
            pa.array(scores).take(chosen),
        )

    virtual_edges, hops, scores = place(slice(None))
    columns = {
        "method": [settings.method] * len(sensors),
        "sensor_id": sensors["sensor_id"],
        "edge_id": sensors["edge_id"],
        "virtual_edge_id": graph.ids_of(virtual_edges),
        "hops": hops,
        "score": scores,
    }
    tables.write(job.output, "virtual_sensors", tables.make("virtual_sensors", columns))

    held_out: list[Floats] = []
    for replication in filter(str.isdigit, job.inputs):
        traffic = load_traffic(job, replication, graph)
        (job.output / replication).mkdir()
        own = own_counts(sensor_edges, traffic, measured)
        augmented = augment(sensors["sensor_id"], sensor_edges, virtual_edges, own, traffic)
        tables.write(job.output / replication, "augmented_counts", augmented)
        if replication != "0":
            held_out.append(count_pairs(own, virtual_edges, traffic))
    own = own_counts(sensor_edges, fitted, measured)
    held_out_on = "other replications" if held_out else "alternate intervals"
    if not held_out:
        held_out.append(count_pairs(own, place(EVEN)[0], fitted, ODD))
    result = {
        "sensors": len(sensors),
        "placed": int((virtual_edges >= 0).sum()),
        "mean_hops": pc.mean(hops).as_py(),
        "fitted": errors(count_pairs(own, virtual_edges, fitted)),
        "held_out": errors(np.hstack(held_out)),
        "held_out_on": held_out_on,
    }
    return {"methods": {settings.method: result}}


def _one_for_each_edge(sensors: pa.Table) -> pa.Table:
    """Sensors that share an edge are one here, under the name of their site."""
    usable = sensors.select(["site_id", "edge_id"]).drop_null()
    first = np.sort(np.unique(usable["edge_id"].to_numpy(), return_index=True)[1])
    return usable.take(first).rename_columns(["sensor_id", "edge_id"])
