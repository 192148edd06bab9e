"""A run's summary as text for a person."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from orchestrator.summary import Summary

ROWS: dict[str, Callable[[Summary], str]] = {
    "planned": lambda it: f"{it['planned']:,}",
    "arrived": lambda it: f"{it['arrived']:,}",
    "running": lambda it: f"{it['running']:,} ({it['stuck']:,} stuck)",
    "not inserted": lambda it: f"{it['never_inserted']:,}",
    "unroutable": lambda it: f"{it['unroutable']:,}",
    "teleports": lambda it: f"{it['teleports']:,}",
    "mean trip": lambda it: f"{it['mean_trip_m'] / 1000:.1f} km",
    "time loss": lambda it: f"{it['mean_time_loss_s']:.0f} s",
}
NAMES_SHOWN = 8
TROUBLES = ("teleports", "stuck", "waiting", "unroutable")


def describe(summary: Summary, folder: Path) -> str:
    simulated = [it for it in summary["simulations"] if it["status"] != "failed"]
    paragraphs = [
        [f"{summary['name']}: {summary['status']}{_size(summary)}"],
        list(_table(simulated)),
        [line for it in simulated for line in _troubles(it)],
        list(_failures(summary)),
        list(_sensors(summary["sensors"] or {})),
        list(_calibration(summary, simulated)),
        [line for method, result in summary["errors"].items() for line in _matching(method, result)],
        [f"Note: {notice}" for notice in summary["notices"]],
        [f"Results: {folder}"],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _size(summary: Summary) -> str:
    network, population = summary["network"], summary["population"]
    if network is None:
        return ""
    people = f", {population['people']:,} people" if population else ""
    return f" ({'schematic network, ' if network['schematic'] else ''}{network['edges']:,} edges{people})"


def _table(simulations: list[Summary]) -> Iterator[str]:
    rows = [
        ["replication", *ROWS],
        *([str(it["replication"]), *(cell(it) for cell in ROWS.values())] for it in simulations),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows if simulations else ():
        yield "  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True))


def _troubles(simulation: Summary) -> Iterator[str]:
    subject = f"Replication {simulation['replication']}"
    if simulation["outside_time"]:
        yield f"{subject} leaves out {simulation['outside_time']:,} vehicles that depart outside the simulated time."
    if simulation["surplus_turns"]:
        yield f"{subject} has {simulation['surplus_turns']:,} turns for which SUMO's edge data has no exit."
    if simulation["reasons"]:
        yield f"{subject} is unhealthy: {'; '.join(simulation['reasons'])}."
        for edge in simulation["worst_edges"]:
            if counts := [f"{edge[kind]:,} {kind}" for kind in TROUBLES if edge[kind]]:
                lost = f"{edge['time_loss_s'] / 3600:,.1f} vehicle-hours lost"
                yield f"  edge {edge['edge_id']}: {', '.join(counts)}; {lost}"


def _failures(summary: Summary) -> Iterator[str]:
    for failure in summary["failures"]:
        replication = "" if failure["replication"] is None else f" of replication {failure['replication']}"
        trial = f" of trial {failure['trial']}" if failure["trial"] else ""
        yield f"Stage {failure['stage']}{replication}{trial} failed. {failure['message']}"


def _sensors(sensors: Summary) -> Iterator[str]:
    if "left_out" in sensors:
        left_out = sensors["left_out"]
        used = sensors["sensors"] - len(left_out)
        yield f"Sensors: {used:,} of {sensors['sensors']:,} on the network, {sensors['doubtful']:,} of them in doubt"
        yield from (f'  left out "{name}": {reason}' for name, reason in islice(left_out.items(), NAMES_SHOWN))
        if len(left_out) > NAMES_SHOWN:
            yield f"  and {len(left_out) - NAMES_SHOWN:,} more; see sensors.parquet"
    if counts := sensors.get("counts"):
        dropped = ", ".join(f"{number:,} {reason}" for reason, number in counts["dropped"].items())
        yield f"Counts: {counts['records']:,} records; dropped: {dropped or 'none'}"
        if silent := counts["sensors_without_counts"]:
            yield f"  {len(silent):,} sensors have no usable count: {', '.join(silent[:NAMES_SHOWN])}"


def _calibration(summary: Summary, simulations: list[Summary]) -> Iterator[str]:
    calibration = summary["calibration"]
    if calibration:
        demand = calibration["demand"]
        prior = f" from {demand['prior_vehicles']:,}" if demand["prior_vehicles"] else ""
        yield (
            f"Calibration ({summary['scenario']['calibration']['strategy']}): {demand['vehicles']:,} trips{prior}, "
            f"{demand['mean_trip_m'] / 1000:.1f} km long from {demand['prior_mean_trip_m'] / 1000:.1f}; "
            f"{demand['moved_between_regions']:.0%} moved between regions, "
            f"{demand['moved_between_hours']:.0%} between hours"
        )
    elif any("count_errors" in it for it in simulations):
        yield "Against the counts, without calibration:"
    for simulation in simulations:
        for name, errors in simulation.get("count_errors", {}).items():
            if errors:
                kind = "held-out " if name == "held_out" else "fitted " if calibration else ""
                yield (
                    f"  replication {simulation['replication']}, {errors['sensors']:,} {kind}sensors: GEH < 5 on "
                    f"{errors['geh_under_5']:.1%}, RMSE {errors['rmse']:.1f}, MAE {errors['mae']:.1f}"
                )
    if calibration and not summary["scenario"]["calibration"]["holdout"]:
        yield "  No sensor was held out, so this says little about other roads. See calibration.holdout."


def _matching(method: str, result: Summary) -> Iterator[str]:
    hops = f", {result['mean_hops']:.1f} hops away on average" if result["placed"] else ""
    yield f"Virtual sensors ({method}): {result['placed']:,} placed for {result['sensors']:,} sensors{hops}"
    for label, errors in (
        (f"on {result['held_out_on']} (held out)", result["held_out"]),
        ("as fitted", result["fitted"]),
    ):
        if errors:
            relative = "" if errors["relative_mae"] is None else f" ({errors['relative_mae']:.0%} of the mean count)"
            yield f"  error {label}: RMSE {errors['rmse']:.1f}, MAE {errors['mae']:.1f} vehicles an interval{relative}"
