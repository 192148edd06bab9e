"""Calibration: candidates, a fit of their weights, the choice among simulated fits, and a day drawn from one."""

import shutil
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, load_npz, save_npz

from models import tables
from models.arrays import Ints
from models.calibration.capacity import period_bounds
from models.calibration.coverage import KINDS, add_routes
from models.calibration.draw import draw_vehicles
from models.calibration.feedback import Feedback
from models.calibration.fit import distance_from_prior, fit_weights
from models.calibration.observations import Observations
from models.calibration.pool import Pool
from models.calibration.route_choice import fit_taste
from models.calibration.search import SAFE_TROUBLE, Trial, best_trial, next_caution
from models.demand.settings import Routing
from models.errors import InputError
from models.journeys import Journeys
from models.road_graph import RoadGraph
from models.routing.assignment import assign
from models.routing.taste import Taste
from workers.job import Facts, Job
from workers.sumo import route_files

TASTE_SHARE = 0.5
"""Of the stage's time, for its progress."""


def candidates(job: Job, *, routing: Routing, seed: int) -> Facts:
    graph, rng = RoadGraph.load(job.inputs["network"]), np.random.default_rng(seed)
    observations = Observations.load(job.inputs["observations"]).fitted()
    trips = tables.read(job.inputs["trips"], "trips")
    if not observations.totals().any():
        raise InputError("counts.file: every count in the simulated time is 0, so there is nothing to calibrate to.")
    ends = graph.index_of(trips["from_edge"]), graph.index_of(trips["to_edge"])
    depart_s = trips["depart"].to_numpy()
    taste, weight = fit_taste(
        graph,
        *ends,
        _kinds(trips),
        observations,
        seed=seed,
        threads=job.cores,
        on_progress=lambda share: job.report(TASTE_SHARE * share, "route choice"),
    )
    routes = assign(
        graph,
        *ends,
        depart_s,
        routing=routing,
        rng=rng,
        weight=weight,
        taste=taste,
        threads=job.cores,
        on_progress=lambda share: job.report(TASTE_SHARE + (1 - TASTE_SHARE) * share, f"{len(trips):,} trips"),
    )
    routes = add_routes(graph, routes, weight, taste, observations, rng)
    added = len(routes.offsets) - 1 - len(trips)
    depart_s = np.concatenate((depart_s, rng.choice(depart_s, added)))
    Pool.of(graph, routes, depart_s, (observations.bounds_s[0], observations.bounds_s[-1]), rng).save(job.output)
    extra = pa.table(
        {"person_id": pa.nulls(added, pa.string())} | dict.fromkeys(("kind", "purpose"), pa.repeat("added", added))
    )
    tables.write(job.output, "trips", pa.concat_tables([trips.select(extra.column_names), extra]))
    return {"taste": asdict(taste), "candidate_trips": len(trips), "added_trips": added}


def fit(job: Job, *, prior_vehicles: int | None, bold: bool, seed: int) -> Facts:
    """With simulated trials among its inputs, this goes on from the better of them, and avoids the jams of both."""
    graph = RoadGraph.load(job.inputs["network"])
    observations = Observations.load(job.inputs["observations"]).fitted()
    kinds = _kinds(tables.read(job.inputs["candidates"], "trips"))
    trials = _trials(job)
    base = best_trial(trials)
    caution = next_caution(base, bold=bold)
    if base is None:
        pool, times, capacity = Pool.load(job.inputs["candidates"]), None, None
    else:
        earlier = job.inputs[f"fit {base.name}"]
        periods_s = period_bounds(observations.bounds_s)
        learnt = {
            it.name: Feedback(graph, Journeys.load(job.inputs[f"collect {it.name}"]), periods_s)
            for it in trials
            if it is base or it.is_jammed
        }
        feedback = learnt[base.name]
        taste, rng = Taste(**job.facts["candidates"]["taste"]), np.random.default_rng(seed)
        with np.load(earlier / "weights.npz") as arrays:
            pool = feedback.with_detours(Pool.load(earlier), arrays["weights"], taste, rng)
            capacity = arrays["capacity"] * caution.relief
        for jams in learnt.values():
            capacity = np.minimum(capacity, jams.capacity(caution.margin))
        times = feedback.times()
    result = fit_weights(
        pool,
        kinds,
        graph,
        observations,
        times=times,
        capacity=capacity,
        saturation=caution.saturation,
        prior_vehicles=prior_vehicles,
    )
    pool.save(job.output)
    save_npz(job.output / "passing.npz", result.passing, compressed=False)
    np.savez_compressed(
        job.output / "weights.npz", weights=result.weights, capacity=np.inf if capacity is None else capacity
    )
    return {
        "saturation": caution.saturation,
        "demand": distance_from_prior(pool, result.weights, kinds, graph, prior_vehicles),
    }


def choose(job: Job) -> Facts:
    """The best of all the simulated fits."""
    trials = _trials(job)
    best = best_trial(trials)
    assert best is not None
    shutil.copytree(job.inputs[f"fit {best.name}"], job.output, dirs_exist_ok=True)
    return job.facts[f"fit {best.name}"] | {"trials": [asdict(it) for it in trials], "kept": best.name}


def draw(job: Job, *, is_trial: bool, seed: int) -> Facts:
    """One day's trips and routes from fitted weights."""
    graph, rng = RoadGraph.load(job.inputs["network"]), np.random.default_rng(seed)
    pool = Pool.load(job.inputs["fit"])
    with np.load(job.inputs["fit"] / "weights.npz") as arrays:
        copies = draw_vehicles(arrays["weights"], csr_array(load_npz(job.inputs["fit"] / "passing.npz")), rng)
    drawn = np.repeat(np.arange(len(copies)), copies)
    drawn = drawn[np.argsort(pool.depart_s[drawn], kind="stable")]
    route, depart_s, ids = pool.route[drawn], pool.depart_s[drawn], pa.array(np.arange(len(drawn))).cast(pa.string())
    people = tables.read(job.inputs["candidates"], "trips").take(pool.trip[route])
    columns = {name: people[name] for name in people.column_names} | {"trip_id": ids, "depart": depart_s}
    columns |= {"from_edge": graph.ids_of(pool.ends[0][route]), "to_edge": graph.ids_of(pool.ends[1][route])}
    tables.write(job.output, "trips", tables.make("trips", columns))
    vehicles = zip(ids.to_pylist(), depart_s.tolist(), route_files.route_texts(graph, pool.select(route)), strict=True)
    demand = route_files.write_vehicles(job.output, vehicles, job.notices)
    if is_trial:
        # A city that has locked up simulates very slowly, and has already shown where the trouble starts.
        demand["options"]["max-num-teleports"] = str(round(SAFE_TROUBLE * len(drawn)) + 10)
    return demand


def _kinds(trips: pa.Table) -> Ints:
    return np.asarray(pc.index_in(trips["kind"], pa.array(KINDS)))


def _trials(job: Job) -> list[Trial]:
    """The inputs `fit NAME`, `collect NAME` and `score NAME` make up one trial."""
    names = [role.removeprefix("score ") for role in job.inputs if role.startswith("score ")]
    return [
        Trial.of(
            name,
            job.facts[f"fit {name}"]["saturation"],
            job.facts[f"score {name}"]["fitted"],
            job.facts[f"collect {name}"]["account"],
        )
        for name in names
    ]
