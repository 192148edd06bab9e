"""All methods side by side, each scored on traffic that it did not see."""

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from models import confidence, tables
from models.arrays import Floats, Ints
from models.journeys import Journeys
from models.sensors.augmentation import rows_of
from models.sensors.coverage import Stretches
from models.sensors.misfit import Misfit
from models.sensors.placement import METHODS, Placement, Placer
from models.sensors.settings import MatchingSettings, Method
from models.sensors.traffic import Traffic

EVERY, EVEN, ODD = slice(None), slice(0, None, 2), slice(1, None, 2)
TRADE_OFF_M = (0, 100, 200, 400, 800)
Result = dict[str, Any]


class Study:
    """Places on one simulation: on all of it if `other_days` will score it, and otherwise on its even intervals."""

    def __init__(
        self,
        sensor_edges: Ints,
        own: Floats,
        traffic: Traffic,
        journeys: Journeys,
        turn_counts: pa.Table,
        settings: MatchingSettings,
        *,
        other_days: bool,
        seed: int,
    ) -> None:
        self._sensor_edges, self._graph, self._stretches = sensor_edges, traffic.graph, Stretches(traffic.graph)
        seen: slice = EVERY if other_days else EVEN
        self.unseen: slice = EVERY if other_days else ODD
        placer = Placer(sensor_edges, traffic, journeys, turn_counts, settings, seen)

        @cache
        def place(method: Method, min_distance_m: float, ranks: int) -> Placement:
            rng = np.random.default_rng((seed, METHODS.index(method)))
            return placer.place(method, rng, min_distance_m=min_distance_m, ranks=ranks)

        methods = sorted(METHODS, key=lambda method: method != settings.method)
        self.placements = {method: place(method, settings.min_distance, settings.per_sensor) for method in methods}
        """The chosen method comes first."""
        distances_m = () if settings.method == "random_anywhere" else TRADE_OFF_M
        self._all: dict[str | int, Placement] = {it: place(settings.method, it, 1) for it in distances_m}
        self._all |= self.placements.items()
        self._fitted = {it: Misfit.of(sensor_edges, self._all[it].edge, own, traffic, seen) for it in methods}
        self._held_out: dict[str | int, list[Misfit]] = {name: [] for name in self._all}
        self.held_out_on = "other replications" if other_days else None
        if not other_days and traffic.interval_count > 1:
            self.held_out_on = "alternate intervals"
            self.score_on(own, traffic)

    def score_on(self, own: Floats, traffic: Traffic) -> None:
        for name, placement in self._all.items():
            self._held_out[name].append(Misfit.of(self._sensor_edges, placement.edge, own, traffic, self.unseen))

    def methods(self) -> dict[str, Result]:
        """`common` is the held-out error on the virtual sensors that all methods placed."""
        common = np.all([it.edge >= 0 for it in self.placements.values()], axis=0)
        results: dict[str, Result] = {}
        for method, placement in self.placements.items():
            placed, days = placement.edge >= 0, self._held_out[method]
            by_day = [errors["rmse"] or 0.0 for day in days if (errors := day.errors(placed))]
            results[method] = self._result(method) | {
                "fitted": self._fitted[method].errors(placed),
                "held_out_on": self.held_out_on,
                "held_out_rmse": confidence.interval(by_day) if by_day else None,
                "rmse_by_replication": by_day,
                "common_sensors": int(common[0].sum()),
                "common": Misfit.mean(days).errors(common) if days else None,
            }
        return results

    def trade_off(self) -> list[Result]:
        """The chosen method's first virtual sensors under growing minimum distances."""
        return [{"min_distance": it, **self._result(it)} for it in TRADE_OFF_M if it in self._all]

    def table(self, sensor_ids: pa.Array) -> pa.Table:
        parts = []
        for method, placement in self.placements.items():
            rows = rank, sensor = rows_of(placement.edge)
            days, nothing = self._held_out[method], np.full(placement.edge.shape, np.nan)
            misfit = Misfit.mean(days) if days else Misfit(*[nothing] * 5)
            figures = {
                "hops": placement.hops,
                "score": placement.score,
                "distance_m": placement.distance_m,
                "held_out_rmse": np.sqrt(misfit.squared),
                "held_out_mae": misfit.absolute,
                "held_out_relative_mae": misfit.absolute / np.where(misfit.own > 0, misfit.own, np.nan),
            }
            columns = {
                "method": [method] * len(sensor),
                "sensor_id": sensor_ids.take(sensor),
                "edge_id": self._graph.ids_of(self._sensor_edges[sensor]),
                "virtual_edge_id": self._graph.ids_of(placement.edge[rows]),
                "rank": rank + 1,
            }
            for name, values in figures.items():
                columns[name] = pa.array(np.where(placement.edge < 0, np.nan, values)[rows], from_pandas=True)
            parts.append(tables.make("virtual_sensors", columns))
        return pa.concat_tables(parts)

    def _result(self, name: str | int) -> Result:
        placement, days = self._all[name], self._held_out[name]
        placed = placement.edge >= 0
        return {
            "sensors": len(self._sensor_edges),
            "placed": int(placed[0].sum()),
            "virtual_sensors": int(placed.sum()),
            "mean_hops": _mean(placement.hops),
            "mean_distance_m": _mean(placement.distance_m),
            "newly_covered_m": self._stretches.newly_covered_m(self._sensor_edges, placement.edge[placed]),
            "held_out": Misfit.mean(days).errors(placed) if days else None,
        }


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))
