"""Physical sensors, their virtual counterparts, and the augmented counts of every replication."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models import tables
from models.arrays import Ints
from models.calibration.observations import Observations
from models.journeys import Journeys
from models.road_graph import RoadGraph
from models.sensors.augmentation import augment, own_counts
from models.sensors.edits import edited
from models.sensors.settings import MatchingSettings
from models.sensors.study import Study
from models.sensors.traffic import Traffic
from workers.exports.sensors import write_sensor_files, write_sensor_view
from workers.job import Facts, Job


def match(job: Job, *, settings: MatchingSettings, meso: bool, seed: int) -> Facts:
    """Place on replication 0. The inputs named by a number are the replications that finished."""
    graph = RoadGraph.load(job.inputs["network"])
    sensors = edited(_one_for_each_edge(tables.read(job.inputs["sensors"], "sensors")), settings, graph)
    measured = Observations.load(job.inputs["sensors"]) if "counts" in job.facts["sensors"] else None
    sensor_edges = graph.index_of(sensors["edge_id"])
    replications = [role for role in job.inputs if role.isdigit()]
    traffic = Traffic.load(job.inputs["0"], job.facts["0"]["bounds_s"], graph)
    own = own_counts(sensor_edges, traffic, measured)
    study = Study(
        sensor_edges,
        own,
        traffic,
        Journeys.load(job.inputs["0"]),
        tables.read(job.inputs["0"], "turn_counts"),
        settings,
        other_days=len(replications) > 1,
        seed=seed,
    )
    for replication in replications:
        if replication != "0":
            traffic = Traffic.load(job.inputs[replication], job.facts[replication]["bounds_s"], graph)
            own = own_counts(sensor_edges, traffic, measured)
            study.score_on(own, traffic)
        (job.output / replication).mkdir()
        augmented = augment(sensors["sensor_id"], sensor_edges, study.placements[settings.method].edge, own, traffic)
        tables.write(job.output / replication, "augmented_counts", augmented)

    virtual = study.table(sensors["sensor_id"])
    tables.write(job.output, "virtual_sensors", virtual)
    chosen = virtual.filter(pc.field("method") == settings.method)
    write_sensor_files(job, chosen, traffic, meso=meso)
    firsts: dict[str, Ints] = {method: placement.edge[0] for method, placement in study.placements.items()}
    write_sensor_view(job, chosen, firsts, own, traffic, study.unseen)
    return {"methods": study.methods(), "trade_off": study.trade_off()}


def _one_for_each_edge(sensors: pa.Table) -> pa.Table:
    """Sensors that share an edge are one here, under the name of their site."""
    usable = sensors.select(["site_id", "edge_id"]).drop_null()
    first = np.sort(np.unique(usable["edge_id"].to_numpy(), return_index=True)[1])
    return usable.take(first).rename_columns(["sensor_id", "edge_id"])
