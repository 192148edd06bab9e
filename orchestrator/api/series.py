"""The augmented counts in the form that forecasting models on graphs take."""

from dataclasses import dataclass
from typing import Self

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import dijkstra

SOURCES_AT_ONCE = 200


@dataclass(frozen=True)
class SensorSeries:
    counts: NDArray[np.float32]
    """(intervals, sensors): vehicles in each interval."""
    begin_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    sensors: pd.DataFrame
    """A row for each column of `counts`: `sensor_id`, the `edge_id` where it is counted, and its `origin`."""
    distance_m: NDArray[np.float32]
    """(from, to): by road, between the middles of the sensors' edges. Infinite where there is no way."""

    @classmethod
    def of(cls, augmented: pd.DataFrame, network: "nx.DiGraph[str]") -> Self:
        sensors = augmented[["sensor_id", "edge_id", "origin"]].drop_duplicates().reset_index(drop=True)
        wide = augmented.pivot(index=["begin", "end"], columns="edge_id", values="count")[sensors["edge_id"]]
        places = pd.Index(list(network)).get_indexer(pd.Index(sensors["edge_id"]))
        roads = nx.to_scipy_sparse_array(network, weight="length_m")
        parts = np.array_split(places, 1 + len(places) // SOURCES_AT_ONCE)
        distance_m = np.concatenate([dijkstra(roads, indices=it)[:, places] for it in parts])
        begin_s, end_s = (wide.index.get_level_values(it).to_numpy(float) for it in ("begin", "end"))
        return cls(wide.to_numpy(np.float32), begin_s, end_s, sensors, distance_m.astype(np.float32))

    def adjacency(self, sigma_m: float | None = None, threshold: float = 0.1) -> NDArray[np.float32]:
        """(from, to): exp(−(distance / sigma)²), and 0 where that is under `threshold`, as for DCRNN.

        By default sigma is the standard deviation of the finite distances.
        """
        sigma_m = sigma_m or float(self.distance_m[np.isfinite(self.distance_m)].std()) or 1.0
        weights = np.exp(-np.square(self.distance_m / sigma_m))
        return np.where(weights < threshold, 0, weights).astype(np.float32)
