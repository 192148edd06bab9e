"""Getting an outcome for every step of some plans: from the store if possible, and otherwise from Ray."""

from collections.abc import Sequence

from orchestrator.cluster import embedded_ray
from orchestrator.machine import Machine
from orchestrator.outcomes import Failure, Outcomes
from orchestrator.plan import Plan
from orchestrator.progress import Progress
from orchestrator.store import Store
from workers.sumo import programs


def execute(plans: Sequence[Plan], store: Store, machine: Machine, progress: Progress) -> Outcomes:
    outcomes: Outcomes = {}
    steps = [step for plan in plans for step in plan.steps]
    for step in steps:
        if step.key not in outcomes and (found := store.find(step.key)):
            outcomes[step.key] = found
            progress.finish(step, found)
    if all(step.key in outcomes for step in steps):
        return outcomes

    programs.check_installation()
    outcomes |= {source.key: store.take_in(source) for plan in plans for source in plan.sources}
    progress.say("Starting Ray")
    with embedded_ray(machine) as cluster:
        from orchestrator.tasks import run_steps

        progress.say(f"Ray dashboard: {cluster.dashboard_url} (its token is in {cluster.token_file})")
        run_steps(steps, store, outcomes, progress)
        failed = {key for key, outcome in outcomes.items() if isinstance(outcome, Failure)}
        for plan in plans:
            for variant in plan.variants:
                variant.without(failed)
        run_steps([step for plan in plans for step in plan.steps], store, outcomes, progress)
    return outcomes
