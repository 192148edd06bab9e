"""The steps to each replication's routes: from people, from the user's files, or calibrated to counts."""

from collections.abc import Callable, Iterable
from typing import Any

from models.demand.settings import TrafficSettings
from models.population.settings import DiaryLayout, ModelSettings, Roles, SurveyLayout, TotalsLayout, ZoneProperties
from orchestrator.planning import stages
from orchestrator.planning.step_list import Parents, StepList
from orchestrator.planning.steps import Step
from workers.sumo.user_files import UserFiles


def generated(steps: StepList) -> list[Step]:
    demand = steps.scenario.demand
    return [
        steps.add(stages.ROUTE, {"trips": trips}, it, routing=demand.routing, seed=steps.seed("routes", it))
        for it, trips in enumerate(_trips(steps, demand, range(steps.scenario.replications)))
    ]


def own(steps: StepList, files: UserFiles) -> list[Step]:
    scenario = steps.scenario
    step = steps.add(
        stages.ADOPT_FILES,
        {"files": steps.source(files.paths)},
        options=files.options,
        links=files.links,
        begin_s=scenario.simulation.begin,
        end_s=scenario.simulation.end,
        routing=None if scenario.sumocfg else scenario.demand.routing,
        seed=steps.seed("routes"),
    )
    return [step] * scenario.replications


def calibrated(steps: StepList, observations: Step, simulate_trial: Callable[[Step, str], Step]) -> list[Step]:
    demand, calibration = steps.scenario.demand, steps.scenario.calibration
    (trips,) = _trips(steps, demand.model_copy(update={"vehicles": calibration.candidates}), ["prior"])
    inputs = {"observations": observations}
    inputs["candidates"] = steps.add(
        stages.CANDIDATES, {**inputs, "trips": trips}, routing=demand.routing, seed=steps.seed("candidates")
    )
    prior_vehicles = demand.vehicles if "vehicles" in demand.model_fields_set else None

    def fit(part: str | None, trials: Parents, *, bold: bool) -> Step:
        return steps.add(
            stages.FIT, {**inputs, **trials}, part, prior_vehicles=prior_vehicles, bold=bold, seed=steps.seed("fit")
        )

    def draw(weights: Step, part: int | str) -> Step:
        return steps.add(
            stages.DRAW,
            {"candidates": inputs["candidates"], "fit": weights},
            part,
            is_trial=isinstance(part, str),
            seed=steps.seed("draw", 0 if isinstance(part, str) else part),
        )

    def trial(name: str, earlier: Parents, *, bold: bool) -> dict[str, Step]:
        weights = fit(name, earlier, bold=bold)
        simulation = simulate_trial(draw(weights, name), name)
        traffic = steps.add(stages.COLLECT, {"simulation": simulation}, name)
        score = steps.add(stages.SCORE, {"observations": observations, "traffic": traffic}, name)
        return {f"fit {name}": weights, f"collect {name}": traffic, f"score {name}": score}

    if calibration.strategy == "simfree":
        weights = fit(None, {}, bold=False)
    else:
        trials: dict[str, Step] = {}
        latest: dict[str, Step] = {}
        for number in range(1, calibration.iterations + 1):
            latest = trial(f"{number}-bold", latest, bold=True) | trial(f"{number}-careful", latest, bold=False)
            trials |= latest
        weights = steps.add(stages.CHOOSE, trials)
    return [draw(weights, it) for it in range(steps.scenario.replications)]


def _trips(steps: StepList, traffic: TrafficSettings, parts: Iterable[int | str]) -> list[Step]:
    population, simulation = steps.scenario.population, steps.scenario.simulation
    layout, files = population.narrowed_to(SurveyLayout), steps.files(model=population.saved_model)
    model = files.get("model") or steps.add(
        stages.TRAIN,
        steps.files(survey=population.survey),
        layout=layout,
        settings=population.narrowed_to(ModelSettings),
        seed=steps.seed("train"),
    )
    totals, zones, diaries = population.totals, population.zones, population.diaries
    files = steps.files(
        totals=totals.file, zones=zones.file, diaries=diaries.file, survey=diaries.file and population.survey
    )
    demand: dict[str, Any] = {
        "traffic": traffic.narrowed_to(TrafficSettings),
        "begin_s": simulation.begin,
        "end_s": simulation.end,
    }
    people = steps.add(
        stages.POPULATE,
        {"model": model, **files},
        size=population.size,
        refine=population.refine,
        roles=population.narrowed_to(Roles),
        survey_layout=layout,
        totals_layout=totals.narrowed_to(TotalsLayout),
        zone_properties=zones.narrowed_to(ZoneProperties),
        diary_layout=diaries.narrowed_to(DiaryLayout),
        seed=steps.seed("population"),
        **demand,
    )
    return [steps.add(stages.TRIPS, {"population": people}, it, seed=steps.seed("trips", it), **demand) for it in parts]
