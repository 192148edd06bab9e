"""A run's summary as text for a person."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from orchestrator.display import figures
from orchestrator.display.figures import NAMES_SHOWN
from orchestrator.display.text_table import as_text
from orchestrator.results.publishing import REPORT
from orchestrator.results.summary import Summary

TROUBLES = ("teleports", "stuck", "waiting", "unroutable")


def describe(summary: Summary, folder: Path) -> str:
    simulated = [it for it in summary["simulations"] if it["status"] != "failed"]
    first, *others = summary["variants"]
    troubles = [[line for it in simulated for line in _troubles(it)], list(_failures(summary))]
    sensors = list(_sensors(summary["sensors"] or {}))
    if others:
        body = [as_text(figures.variants(summary)), [figures.about_variants(summary)], *troubles, sensors]
    else:
        vehicles = as_text(figures.vehicles(simulated))
        body = [vehicles, list(_replications(first)), *troubles, sensors]
        body += [list(_calibration(first, simulated)), list(_matching(first))]
    paragraphs = [
        [f"{summary['name']}: {summary['status']}{_size(summary)}"],
        *body,
        [f"Note: {notice}" for notice in summary["notices"]],
        [f"Results: {folder}", f"Report: {folder / REPORT}"],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _size(summary: Summary) -> str:
    network, population = summary["network"], summary["population"]
    if network is None:
        return ""
    people = f", {population['people']:,} people" if population else ""
    return f" ({'schematic network, ' if network['schematic'] else ''}{network['edges']:,} edges{people})"


def _replications(variant: Summary) -> Iterator[str]:
    lost = variant["over_replications"].get("mean_time_loss_s")
    if lost and lost["replications"] > 1:
        yield f"Time loss over {lost['replications']} replications: {figures.spread(lost, '.1f')} s (95% confidence)"


def _troubles(simulation: Summary) -> Iterator[str]:
    subject = f"Replication {simulation['replication']}{figures.of_variant(simulation)}"
    if simulation["outside_time"]:
        yield f"{subject} leaves out {simulation['outside_time']:,} vehicles that depart outside the simulated time."
    if through := simulation.get("through_closures"):
        yield f"{subject} has {through:,} vehicles on closed edges: they start or end there, or had no other way."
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
        yield f"Stage {failure['stage']}{replication}{trial}{figures.of_variant(failure)} failed. {failure['message']}"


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
            yield f"  {len(silent):,} sensors have no usable count: {figures.names(silent)}"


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
    yield from as_text(figures.count_errors(simulations, calibrated=calibration is not None))
    if summary["scenario"]["calibration"]["strategy"] == "simfree" and summary["status"] == "unhealthy":
        yield "  simfree cannot foresee every jam. calibration.strategy=simbased learns from them."
    if calibration and not summary["scenario"]["calibration"]["holdout"]:
        yield "  No sensor was held out, so this says little about other roads. See calibration.holdout."


def _matching(variant: Summary) -> Iterator[str]:
    if variant["errors"]:
        method, result = next(iter(variant["errors"].items()))
        yield f"Virtual sensors ({method}): {result['virtual_sensors']:,} placed for {result['sensors']:,} sensors"
        yield from as_text(figures.methods(variant))
        yield figures.about_methods(variant)
