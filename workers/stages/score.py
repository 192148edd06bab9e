"""One simulation against the measured counts."""

import numpy as np

from models import tables
from models.calibration import observations as measured
from models.road_graph import RoadGraph
from models.sensors.traffic import Traffic
from workers.job import Facts, Job


def score(job: Job) -> Facts:
    observations = measured.Observations.load(job.inputs["observations"])
    bounds_s = observations.bounds_s
    traffic = Traffic.load(job.inputs["traffic"], bounds_s, RoadGraph.load(job.inputs["network"]))
    edges, summing = observations.summing()
    simulated = summing @ traffic.series("count", edges)
    site, interval = np.nonzero(~np.isnan(observations.counts))
    columns = {
        "site_id": observations.ids[site],
        "begin": bounds_s[interval],
        "end": bounds_s[interval + 1],
        "measured": observations.counts[site, interval],
        "simulated": simulated[site, interval],
        "geh": measured.geh(simulated, observations.counts, np.diff(bounds_s))[site, interval],
        "held_out": observations.held_out[site],
    }
    tables.write(job.output, "count_fit", tables.make("count_fit", columns))
    return {
        "fitted": measured.score(simulated, observations.fitted()),
        "held_out": measured.score(simulated, observations.only(observations.held_out)),
    }
