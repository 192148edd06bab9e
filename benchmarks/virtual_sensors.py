"""Virtual sensors: `python benchmarks/virtual_sensors.py DATA [PART]...`. Needs the `benchmarks` extra.

The parts are brussels, namur, levels and calibrations; by default all. Sensors are placed on replication 0 and scored
on traffic that the placement has not seen. All traffic here is simulated.
"""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
from days import Days
from measure import SCENARIOS, print_table, scenario, scratch_home, submit
from sklearn.ensemble import HistGradientBoostingRegressor

from models.sensors.placement import METHODS
from models.sensors.sampling import sample_sensors
from models.sensors.settings import MatchingSettings
from models.sensors.study import Study
from models.sensors.traffic import Traffic

SENSORS = 369
DRAWS = 5
ALPHAS, METRICS, HOPS = (0, 0.2, 0.5, 0.8, 1), ("occupancy", "speed", "travel_time"), ((1, 5), (1, 10), (3, 10))


def methods(days: Days, again: Traffic, other: Traffic) -> None:
    """The random ones are means over several draws."""
    placements = {it: [days.place(it, seed) for seed in range(DRAWS if "random" in it else 1)] for it in METHODS}
    common = np.all([it.edge >= 0 for draws in placements.values() for it in draws], axis=0)
    rmse = {
        method: np.mean([[days.rmse(it, day, common) for day in (days.first[0], again, other)] for it in draws], axis=0)
        for method, draws in placements.items()
    }
    rows = []
    for method, (first, *_) in placements.items():
        placed = first.edge[0] >= 0
        errors = np.abs(again.series("count", first.edge[0, placed]) - again.series("count", days.sensors[placed]))
        hops = "" if method == "random_anywhere" else f"{np.nanmean(first.hops):.2f}"
        figures = [*(f"{it:.1f}" for it in rmse[method]), f"{np.mean(errors < 20):.0%}"]
        rows.append([f"`{method}`", placed.sum(), hops, f"{np.nanmean(first.distance_m):,.0f} m", *figures])
    head = ["Method", "Placed", "Hops", "Distance", "Fitted", "Another replication", "Another demand", "Errors < 20"]
    print_table(head, rows)
    print(
        "optimal over greedy: {:.2f} on another replication, {:.2f} under another demand".format(
            *(rmse["optimal"] / rmse["greedy"])[1:]
        )
    )
    least = days.least_rmse(again, common)
    print(f"the best placement in hindsight: {least:.1f}, or {least / rmse['greedy'][1]:.2f} of greedy's")
    print("greedy's gain:", ", ".join(f"{1 - rmse['greedy'][1] / rmse[it][1]:.0%} over {it}" for it in METHODS[2:]))


def grid(days: Days, again: Traffic) -> None:
    """The published method's RMSE on another replication, at the sensors that every setting placed."""
    placements = {
        (hops, metric, alpha): days.place("greedy", hops=hops, metric=metric, alpha=alpha)
        for hops, metric, alpha in product(HOPS, METRICS, ALPHAS)
    }
    common = np.all([it.edge >= 0 for it in placements.values()], axis=0)
    rows = (
        [list(hops), metric, *(f"{days.rmse(placements[hops, metric, it], again, common):.1f}" for it in ALPHAS)]
        for hops, metric in product(HOPS, METRICS)
    )
    print_table(["Hops", "Metric", *(f"α = {it}" for it in ALPHAS)], rows)


def trade_off(days: Days, again: Traffic) -> None:
    study = _study(days, days.sensors, again, MatchingSettings())
    rows = (
        [
            f"{it['min_distance']} m",
            it["placed"],
            f"{it['mean_distance_m']:,.0f} m",
            f"{it['newly_covered_m'] / 1000:.1f} km",
            f"{it['held_out']['rmse']:.1f}",
        ]
        for it in study.trade_off()
    )
    print_table(["At least", "Placed", "Mean distance", "New road", "RMSE"], rows)


def speed(days: Days, again: Traffic) -> None:
    """All five methods and the trade-off, placed and scored. The best of three, so that compiling is left out."""
    totals, seconds = days.first[0].totals(), []
    for count in (SENSORS, 10 * SENSORS):
        if 2 * count < np.count_nonzero(totals):
            sensors, times = sample_sensors(totals, count, np.random.default_rng(0)), []
            for _ in range(3):
                started = time.perf_counter()
                _study(days, sensors, again, MatchingSettings()).methods()
                times.append(time.perf_counter() - started)
            seconds.append(min(times))
            print(f"{count:,} sensors: {seconds[-1]:.2f} s ({seconds[-1] / seconds[0]:.1f}×)")


def usefulness(days: Days, truths: dict[str, Traffic]) -> None:
    """Boosted trees predict an hour's count from the road alone. The physical sensors count the true traffic."""
    graph, simulated, rows = days.graph, days.first[0], []
    edges = graph.edges
    heading = np.arctan2(edges.end_y - edges.start_y, edges.end_x - edges.start_x)
    road = np.column_stack((graph.midpoints, heading, edges.car_lanes, edges.speed_ms, edges.length_m))

    def features(chosen: np.ndarray) -> np.ndarray:
        return np.column_stack((np.repeat(road[chosen], 24, axis=0), np.tile(np.arange(24), len(chosen))))

    virtual = {it: (placed := days.place(it).edge[0])[placed >= 0] for it in ("greedy", "optimal", "random_anywhere")}
    for name, truth in truths.items():
        # The test edges are drawn as sensors are, busy ones more likely.
        totals = truth.totals()
        totals[np.concatenate([days.sensors, *virtual.values()])] = 0
        unseen, rmse = sample_sensors(totals, 500, np.random.default_rng(1)), []
        for added in (days.sensors[:0], *virtual.values()):
            counts = np.concatenate((truth.series("count", days.sensors), simulated.series("count", added))).ravel()
            models = (HistGradientBoostingRegressor(loss="poisson", random_state=it) for it in range(3))
            guesses = [
                it.fit(features(np.append(days.sensors, added)), counts).predict(features(unseen)) for it in models
            ]
            rmse.append(np.sqrt(np.mean((np.array(guesses) - truth.series("count", unseen).ravel()) ** 2)))
        alone = np.sqrt(np.mean((simulated.series("count", unseen) - truth.series("count", unseen)) ** 2))
        rows.append(
            [name, f"{rmse[0]:.1f}", *(f"{it:.1f} ({it / rmse[0] - 1:+.0%})" for it in rmse[1:]), f"{alone:.1f}"]
        )
    print_table(["True traffic", "Physical alone", *(f"With `{it}`" for it in virtual), "The simulation itself"], rows)


def _study(days: Days, sensors: np.ndarray, again: Traffic, settings: MatchingSettings) -> Study:
    study = Study(sensors, days.first[0].series("count", sensors), *days.first, settings, other_days=True, seed=0)
    study.score_on(again.series("count", sensors), again)
    return study


def city(usual: Path, different: Path, home: Path) -> None:
    days = Days(submit(usual, home).summary["folder"])
    again, other = days.traffic(1), Days(submit(different, home).summary["folder"]).traffic(0)
    methods(days, again, other)
    grid(days, again)
    trade_off(days, again)
    speed(days, again)
    usefulness(days, {"Another replication": again, "Another demand": other})


def brussels(data: Path, home: Path) -> None:
    """120,000 population trips and the twin's sensors. The other demand is the gravity trips of another generator."""
    network, sensors = {"file": data / "brussels/brussels_2013.net.xml.gz"}, data / "brussels_twin/fit_sensors.csv"
    usual = scenario(
        home, "usual", network=network, demand={"vehicles": 120_000}, sensors={"file": sensors}, replications=2
    )
    trips = {"files": data / "brussels/trips_100k.xml.gz"}
    city(usual, scenario(home, "other", network=network, demand=trips, simulation={"end": 86_400}), home)


def namur(data: Path, home: Path) -> None:
    """The schematic city. The other demand has other people, peaks, shares of outside traffic, and routes."""
    usual = scenario(home, "usual", extends=SCENARIOS / "namur_100k.yaml", sensors={"sample": SENSORS})
    demand = {"pattern": "morning_heavy", "commuter_share": 0.4, "through_share": 0.05, "routing": "free_flow"}
    city(
        usual,
        scenario(home, "other", extends=usual, seed=2, replications=1, demand=demand | {"vehicles": 70_000}),
        home,
    )


def levels(data: Path, home: Path) -> None:
    run = submit(SCENARIOS / "namur_sweep.yaml", home)
    rows = (
        [
            f"{it['values']['demand.vehicles']:,}",
            it["values"]["demand.pattern"],
            it["status"],
            max(day["teleports"] for day in run.summary["simulations"] if day["variant"] == it["name"]),
            f"{it['over_replications']['mean_time_loss_s']['mean']:.0f} s",
            *(f"{it['errors'][method]['common']['relative_mae']:.1%}" for method in ("greedy", "optimal")),
        ]
        for it in run.summary["variants"]
    )
    print_table(["Trips", "Pattern", "Status", "Most teleports", "Time loss", "`greedy`", "`optimal`"], rows)
    print(f"{run.seconds:.0f} s, {run.peak_gb:.1f} GB")


def calibrations(data: Path, home: Path) -> None:
    """On the twin, against its counts."""
    files = {role: {"file": data / f"brussels_twin/fit_{role}.csv"} for role in ("sensors", "counts")}
    files["counts"]["generated"] = True
    network, sweep = (
        {"file": data / "brussels/brussels_2013.net.xml.gz"},
        {"calibration.strategy": ["simfree", "simbased"]},
    )
    run = submit(scenario(home, "both", network=network, replications=2, sweep=sweep, **files), home)
    rows = (
        [
            f"`{it['values']['calibration.strategy']}`",
            *(f"{it['errors'][name]['common']['rmse']:.1f}" for name in METHODS),
        ]
        for it in run.summary["variants"]
    )
    print_table(["Calibration", *(f"`{it}`" for it in METHODS)], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (brussels, namur, levels, calibrations)}
    with scratch_home() as home:
        for name in sys.argv[2:] or parts:
            print(f"\n## {name}", flush=True)
            parts[name](Path(sys.argv[1]).absolute(), home)
