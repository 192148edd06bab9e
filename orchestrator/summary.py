"""What a run did and whether to trust it: the content of summary.json."""

from importlib.metadata import version
from typing import Any

from models.health import diagnose
from orchestrator import keys
from orchestrator.outcomes import Failure, Outcomes
from orchestrator.plan import VARIANT, Plan
from orchestrator.steps import Step
from orchestrator.store import Artifact

FORMAT_VERSION = 1
Summary = dict[str, Any]


def summarise(plan: Plan, outcomes: Outcomes) -> Summary:
    made = {step: it for step in plan.steps if isinstance(it := outcomes[step.key], Artifact)}
    facts = {
        step.stage.name: {k: v for k, v in it.facts.items() if k != "notices"}
        for step, it in made.items()
        if not step.is_interim
    }
    failures = [
        {**_identify(step), "message": it.message}
        for step in plan.steps
        if isinstance(it := outcomes[step.key], Failure) and it.key == step.key
    ]
    simulations = [_simulation(plan, step, made.get(step)) for step in plan.collections]
    for simulation, step in zip(simulations, plan.scores, strict=False):
        if step in made:
            simulation["count_errors"] = {name: made[step].facts[name] for name in ("fitted", "held_out")}
    unhealthy = any(it["status"] == "unhealthy" for it in simulations)
    return {
        "format_version": FORMAT_VERSION,
        "name": plan.scenario.name,
        "status": "failed" if failures else "unhealthy" if unhealthy else "healthy",
        "notices": list(dict.fromkeys(text for it in made.values() for text in it.facts["notices"])),
        "failures": failures,
        "network": facts.get("network"),
        "population": facts["train"] | facts["population"] if "population" in facts else None,
        "sensors": facts.get("sensors"),
        "calibration": facts["candidates"] | facts["fit"] if "fit" in facts else None,
        "simulations": simulations,
        "errors": facts.get("match", {}).get("methods", {}),
        "scenario": _as_written(plan),
        "fingerprint": fingerprint(plan),
        "versions": {name: version(name) for name in ("orchestrator", "ray")} | keys.engine_versions(),
        "inputs": {str(it.paths[name]): digest for it in plan.sources for name, digest in it.digests.items()},
        "seeds": {"scenario": plan.scenario.seed, "sumo": plan.sumo_seeds},
        "stages": [
            {**_identify(step), "key": step.key, "cached": it.cached, "seconds": it.seconds}
            for step, it in made.items()
        ],
    }


def fingerprint(plan: Plan) -> str:
    """The same for two runs exactly if they make the same tables."""
    return keys.digest([step.key for step in (*plan.collections, plan.sensors)], plan.scenario.matching)


def _identify(step: Step) -> Summary:
    return {
        "stage": step.stage.name,
        "variant": step.variant,
        "replication": step.replication,
        "trial": step.part if step.is_interim else None,
    }


def _simulation(plan: Plan, step: Step, collected: Artifact | None) -> Summary:
    entry: Summary = {"variant": VARIANT, "replication": step.replication}
    if collected is None:
        return entry | {"status": "failed"}
    account = collected.facts["account"]
    reasons = diagnose(account["planned"], account, plan.scenario.health)
    if account["gave_up"]:
        reasons.append("it stopped early, at the sumocfg's max-num-teleports")
    return {**entry, "status": "unhealthy" if reasons else "healthy", "reasons": reasons, **account}


def _as_written(plan: Plan) -> Summary:
    """The resolved scenario without the sections that it does not use."""
    scenario = plan.scenario
    resolved = scenario.model_dump(mode="json", exclude_none=True)
    if scenario.calibration.strategy != "none" and "vehicles" not in scenario.demand.model_fields_set:
        del resolved["demand"]["vehicles"]
    if scenario.demand.files:
        resolved["demand"] = {name: resolved["demand"][name] for name in ("files", "routing")}
    unused = (
        ("network", "population", "demand") if scenario.sumocfg else ("population",) if scenario.demand.files else ()
    )
    return {name: value for name, value in resolved.items() if name not in unused}
