"""A finished run's simulations as the matcher takes them."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy.optimize import linear_sum_assignment

from models.journeys import Journeys
from models.sensors.candidates import find_candidates
from models.sensors.misfit import Misfit
from models.sensors.placement import Placement, Placer
from models.sensors.settings import MatchingSettings
from models.sensors.traffic import Traffic
from workers.sumo.network_file import read_network

HOURS_S = np.arange(25) * 3600.0


class Days:
    def __init__(self, folder: str | Path, variant: str = "base") -> None:
        self.folder, self.variant = Path(folder), variant
        self.graph = read_network(self.folder / "sumo" / variant / "0/network.net.xml.gz")[0]
        self.sensors = np.unique(self.graph.index_of(self._rows("sensors")["edge_id"].drop_null()))

    def _rows(self, table: str, **equal: int):
        filters = [(name, "=", value) for name, value in {"variant": self.variant, **equal}.items()]
        return pq.read_table(self.folder / f"{table}.parquet", filters=filters)

    def traffic(self, replication: int) -> Traffic:
        return Traffic(self._rows("edge_metrics", replication=replication), HOURS_S, self.graph)

    @cached_property
    def first(self):
        """What a placement is made from."""
        journeys = pq.read_table(self.folder / "journeys" / f"{self.variant}.parquet")
        columns = {name: journeys[name].to_numpy() for name in journeys.column_names}
        return self.traffic(0), Journeys(**columns), self._rows("turn_counts", replication=0)

    def place(self, method: str, seed: int = 0, **settings: object) -> Placement:
        matching = MatchingSettings(**settings)
        placer = Placer(self.sensors, *self.first, matching)
        return placer.place(method, np.random.default_rng(seed), min_distance_m=matching.min_distance, ranks=1)

    def least_rmse(self, traffic: Traffic, among: np.ndarray) -> float:
        """A bound for any placement of these sensors within five hops: the best one in hindsight, by dense search."""
        sensors, graph, turns = self.sensors[among[0]], self.graph, self.first[2].drop_null()
        arcs = graph.index_of(turns["from_edge"]), graph.index_of(turns["to_edge"])
        pairs = find_candidates(sensors, *arcs, graph.edge_count, (1, 5))
        pairs = pairs.only(~np.isin(pairs.edge, self.sensors) & (graph.edges.length_m[pairs.edge] >= 10))
        edges, column = np.unique(pairs.edge, return_inverse=True)
        squared = np.full((len(sensors), len(edges)), np.inf)
        errors = traffic.series("count", sensors[pairs.sensor]) - traffic.series("count", pairs.edge)
        squared[pairs.sensor, column] = (errors**2).mean(axis=1)
        return np.sqrt(squared[linear_sum_assignment(squared)].mean())

    def rmse(self, placement: Placement, traffic: Traffic, among: np.ndarray) -> float:
        own = traffic.series("count", self.sensors)
        return Misfit.of(self.sensors, placement.edge, own, traffic, slice(None)).errors(among)["rmse"]
