"""The few figures of a finished run that the history keeps, for the metrics and for comparing batches."""

from collections import defaultdict
from collections.abc import Callable

from models import confidence
from orchestrator.results.summary import Summary


def _count_rmse(simulation: Summary) -> float | None:
    errors = simulation.get("count_errors", {})
    return (errors.get("held_out") or errors.get("fitted") or {}).get("rmse")


OF_A_SIMULATION: dict[str, Callable[[Summary], float | None]] = {
    "vehicles": lambda it: it["planned"],
    "teleports": lambda it: it["teleports"],
    "mean_trip_m": lambda it: it["mean_trip_m"],
    "mean_time_loss_s": lambda it: it["mean_time_loss_s"],
    "count_rmse": _count_rmse,
}


def key_figures(summary: Summary) -> Summary:
    """By variant and name, the mean over the replications and its confidence interval."""
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for simulation in summary["simulations"]:
        for name, of in OF_A_SIMULATION.items():
            if simulation["status"] != "failed" and (value := of(simulation)) is not None:
                values[simulation["variant"]][name].append(value)
    for variant in summary["variants"]:
        chosen: Summary = next(iter(variant["errors"].values()), {})
        if errors := chosen.get("rmse_by_replication"):
            values[variant["name"]]["virtual_sensor_rmse"] = errors
    return {variant: {name: confidence.interval(it) for name, it in own.items()} for variant, own in values.items()}
