"""What a simulation teaches the next fit: travel times, the true capacity of bottlenecks, and better routes."""

import numpy as np

from models.arrays import Floats
from models.calibration.locks import find_locks
from models.calibration.pool import Pool
from models.journeys import Journeys, interval_of
from models.road_graph import RoadGraph
from models.routing.assignment import routes_of
from models.routing.delays import Delays, TurnTimes
from models.routing.search import Router
from models.routing.taste import Taste

TRUSTED_PASSAGES = 3
JAM_DELAY_S = 60.0
JAM_VEHICLES = 10
JAM_PERIODS = 5
AFTER_A_LOCK = 0.8
"""A lock comes by chance, and ruins the day, so its edges keep well below the flow that caused it."""
LONGEST_DELAY_S = 120.0
"""Longer delays are jams, which the next fit is to remove and so must not count on."""
WORTH_A_DETOUR_S = 60.0
MOST_REROUTED = 15_000


class Feedback:
    def __init__(self, graph: RoadGraph, journeys: Journeys, periods_s: Floats) -> None:
        self._graph, self._periods_s, self._delays = graph, periods_s, Delays(graph)
        self._locks = find_locks(graph, journeys, periods_s[-1])
        turn = graph.turn_between(journeys.edge[:-1], journeys.edge[1:])
        period = interval_of(journeys.left_s[:-1], periods_s)
        made = (np.diff(journeys.vehicle) == 0) & (turn >= 0) & (period >= 0)
        # A vehicle that has not left the next edge has taken at least until the end.
        taken_s = (np.nan_to_num(journeys.left_s[1:], nan=periods_s[-1]) - journeys.left_s[:-1])[made]
        shape = (len(periods_s) - 1, len(self._delays.empty_s))
        cells = period[made] * shape[1] + turn[made]
        self._vehicles = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        delay_s = taken_s - self._delays.empty_s[turn[made]]
        self._delay_s = np.bincount(cells, delay_s, shape[0] * shape[1]).reshape(shape)

    def times(self, longest_delay_s: float = LONGEST_DELAY_S) -> TurnTimes:
        """Simulated turn times. Where few vehicles passed, they lean towards the turn's mean over the day."""
        usual_s = np.minimum(self._delay_s, LONGEST_DELAY_S * self._vehicles).sum(axis=0) / (
            self._vehicles.sum(axis=0) + 1
        )
        delay_s = (self._delay_s + TRUSTED_PASSAGES * usual_s) / (self._vehicles + TRUSTED_PASSAGES)
        seconds = np.maximum(self._delays.empty_s + np.minimum(delay_s, longest_delay_s), 0.01).astype(np.float32)
        return TurnTimes(seconds, self._periods_s[0], self._periods_s[1] - self._periods_s[0])

    def capacity(self, margin: float) -> Floats:
        """(edges, periods): where and when a jam begins, `margin` times what got through. Infinite elsewhere.

        Where the city locked up, the limit holds all day.
        """
        turns, edges = self._graph.turns, self._graph.edge_count
        capacity = np.full((edges, len(self._vehicles)), np.inf)
        jammed_before, entered_before = np.zeros(edges, dtype=bool), np.zeros(edges)
        locked_s = self._locks[1].min(initial=np.inf)
        for period, (vehicles, delay_s) in enumerate(zip(self._vehicles, self._delay_s, strict=True)):
            # The jams that spread from a lock are not bottlenecks.
            if self._periods_s[period + 1] > locked_s:
                break
            entered, left = (np.bincount(end, vehicles, edges) for end in (turns.to_edge, turns.from_edge))
            own_s = np.bincount(turns.to_edge, delay_s, edges) / np.maximum(entered, 1)
            ahead_s = np.bincount(turns.from_edge, delay_s, edges) / np.maximum(left, 1)
            # Once a jam has locked up, what trickles through says nothing about capacity.
            begins = (own_s > JAM_DELAY_S) & (entered >= JAM_VEHICLES) & (ahead_s < own_s / 2) & ~jammed_before
            around = slice(max(0, period - 1), period + JAM_PERIODS)
            most = margin * np.maximum(entered, entered_before)[begins, None]
            capacity[begins, around] = np.minimum(capacity[begins, around], most)
            jammed_before, entered_before = own_s > JAM_DELAY_S, entered.astype(float)
        for edge, time_s in zip(*self._locks, strict=True):
            period = int(interval_of(time_s, self._periods_s))
            passed = self._vehicles[max(0, period - 1) : period + 1, turns.to_edge == edge].sum(axis=1).max(initial=0)
            if passed >= JAM_VEHICLES:
                capacity[edge] = np.minimum(capacity[edge], AFTER_A_LOCK * margin * passed)
        return capacity

    def with_detours(self, pool: Pool, weights: Floats, taste: Taste, rng: np.random.Generator) -> Pool:
        """The pool with a second route, quickest under the simulated times, for those that lose most in jams."""
        times = self.times(longest_delay_s=np.inf)
        delay_s = times.seconds - self._delays.empty_s
        jam_s = np.where(delay_s > JAM_DELAY_S / 2, delay_s, 0)
        vehicles = np.bincount(pool.route, weights, len(pool.trip))
        summed_s = np.bincount(pool.route, weights * (pool.depart_s - times.begin_s), len(pool.trip))
        start_s = summed_s / np.maximum(vehicles, 1e-12)
        period = np.minimum(start_s // times.period_s, len(jam_s) - 1).astype(np.int32)
        lost_s = pool.along_routes(jam_s[np.repeat(period, np.diff(pool.offsets)), pool.turns] * (pool.turns >= 0))
        worst = np.argsort(-lost_s * vehicles, kind="stable")[:MOST_REROUTED]
        worst = np.sort(worst[lost_s[worst] > WORTH_A_DETOUR_S])
        costs = taste.costs(self._graph, self._delays, self._vehicles.sum(axis=0).astype(float), 0.5, rng)
        origins, destinations = (end[worst] for end in pool.ends)
        paths = Router(self._graph, costs, len(worst)).route(
            origins, destinations, start_s[worst], costs + jam_s, times.period_s
        )
        return pool.with_alternatives(
            self._graph, worst, routes_of(self._graph, origins, [np.arange(len(worst))], [paths])
        )
