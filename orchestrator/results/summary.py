"""What a run did and whether to trust it: the content of summary.json."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from models import confidence, statuses
from models.health import diagnose
from models.population.settings import ModelSettings
from orchestrator.cache import keys
from orchestrator.cache.outcomes import Failure, Outcomes
from orchestrator.cache.store import Artifact
from orchestrator.planning.plan import Plan
from orchestrator.planning.steps import Step
from orchestrator.planning.variant_plan import VariantPlan

FORMAT_VERSION = 2
Summary = dict[str, Any]
SHARED = ("network", "population", "sensors", "calibration", "errors", "trade_off", "seeds", "over_replications")
"""What each variant has, and the run as a whole too if all its variants agree."""
REPLICATED = ("arrived", "teleports", "mean_trip_m", "mean_duration_s", "mean_time_loss_s")


def summarise(plan: Plan, outcomes: Outcomes) -> Summary:
    made = {step: it for step in plan.steps if isinstance(it := outcomes[step.key], Artifact)}
    failures = [
        {**_identify(step), "message": it.message}
        for step in plan.steps
        if isinstance(it := outcomes[step.key], Failure) and it.key == step.key
    ]
    simulations = {variant: _simulations(variant, made) for variant in plan.variants}
    return {
        "format_version": FORMAT_VERSION,
        "name": plan.name,
        **of_variants([_variant(variant, made, own) for variant, own in simulations.items()]),
        "failures": failures,
        "simulations": [it for own in simulations.values() for it in own],
        "fingerprint": plan.fingerprint,
        "versions": versions(),
        "inputs": {str(path): digest for path, digest in plan.digests.items()},
        "stages": [
            {**_identify(step), "key": step.key, "cached": it.cached, "seconds": it.seconds}
            for step, it in made.items()
        ],
    }


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("orchestrator", "ray")} | keys.engine_versions()


def of_variants(variants: Sequence[Summary]) -> Summary:
    """The part of a run's summary that follows from its variants'."""
    first = variants[0]
    swept = {
        key: list({repr(it["values"][key]): it["values"][key] for it in variants}.values()) for key in first["values"]
    }
    return {
        "status": statuses.worst(it["status"] for it in variants),
        "notices": list(dict.fromkeys(text for it in variants for text in it["notices"])),
        **{key: first[key] if all(it[key] == first[key] for it in variants) else None for key in SHARED},
        "scenario": first["scenario"] | ({"sweep": swept} if swept else {}),
        "variants": list(variants),
    }


def over_replications(simulations: Sequence[Summary]) -> Summary:
    finished = [it for it in simulations if it["status"] != "failed"]
    return {name: confidence.interval([it[name] for it in finished]) for name in REPLICATED if finished}


def _variant(plan: VariantPlan, made: dict[Step, Artifact], simulations: list[Summary]) -> Summary:
    own = {step: made[step] for step in plan.steps if step in made}
    facts = {
        step.stage.name: {k: v for k, v in it.facts.items() if k != "notices"}
        for step, it in own.items()
        if not step.is_interim
    }
    return {
        "name": plan.name,
        "values": plan.values,
        "status": "failed" if len(own) < len(plan.steps) else statuses.worst(it["status"] for it in simulations),
        "notices": list(dict.fromkeys(text for it in own.values() for text in it.facts["notices"])),
        "network": facts.get("network"),
        "population": facts.get("population"),
        "sensors": facts.get("sensors"),
        "calibration": facts["candidates"] | facts["fit"] if "fit" in facts else None,
        "errors": facts.get("match", {}).get("methods", {}),
        "trade_off": facts.get("match", {}).get("trade_off", []),
        "over_replications": over_replications(simulations),
        "scenario": _as_written(plan),
        "seeds": {"scenario": plan.scenario.seed, "sumo": plan.sumo_seeds},
    }


def _identify(step: Step) -> Summary:
    return {
        "stage": step.stage.name,
        "variant": step.variant,
        "replication": step.replication,
        "trial": step.part if step.is_interim else None,
    }


def _simulations(plan: VariantPlan, made: dict[Step, Artifact]) -> list[Summary]:
    simulations = [_simulation(plan, step, made.get(step)) for step in plan.collections]
    for simulation, step in zip(simulations, plan.scores, strict=False):
        if step in made:
            simulation["count_errors"] = {name: made[step].facts[name] for name in ("fitted", "held_out")}
    return simulations


def _simulation(plan: VariantPlan, step: Step, collected: Artifact | None) -> Summary:
    entry: Summary = {"variant": plan.name, "replication": step.replication}
    if collected is None:
        return entry | {"status": "failed"}
    account = collected.facts["account"]
    reasons = diagnose(account["planned"], account, plan.scenario.health)
    if account["gave_up"]:
        reasons.append("it stopped early, at the sumocfg's max-num-teleports")
    return {**entry, "status": "unhealthy" if reasons else "healthy", "reasons": reasons, **account}


def _as_written(plan: VariantPlan) -> Summary:
    """The resolved scenario without the sections that it does not use."""
    scenario = plan.scenario
    resolved = scenario.model_dump(mode="json", exclude_none=True, exclude={"sweep"})
    if scenario.calibration.strategy != "none" and "vehicles" not in scenario.demand.model_fields_set:
        del resolved["demand"]["vehicles"]
    if scenario.demand.files:
        resolved["demand"] = {name: resolved["demand"][name] for name in ("files", "routing")}
    if scenario.population.saved_model:
        resolved["population"] = {
            k: v for k, v in resolved["population"].items() if k not in ModelSettings.model_fields
        }
    unused = (
        ("network", "population", "demand") if scenario.sumocfg else ("population",) if scenario.demand.files else ()
    )
    return {name: value for name, value in resolved.items() if name not in unused}
