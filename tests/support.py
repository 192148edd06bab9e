"""Ways to run the product from a test, and checks that several tests share."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pandas as pd
from lxml import etree

from models.errors import InputError, RunError
from models.road_graph import Conflicts, Edges, RoadGraph, Shapes, Turns
from orchestrator.cache.outcomes import Failure, run_stage
from orchestrator.cache.store import Store
from orchestrator.loading.scenario_file import load_variants
from orchestrator.machine import Machine
from orchestrator.order import Order
from orchestrator.planning.plan import Plan
from orchestrator.results.contents import contents_of
from orchestrator.results.run_folder import write_run
from orchestrator.results.summary import summarise
from workers.file_tree import FileTree
from workers.sumo import programs

ROOT = Path(__file__).parent.parent
SHARED_DATA = Path(os.environ.get("ORCHESTRATOR_TEST_DATA", ROOT.parent / "shared" / "data"))
COMMAND = str(Path(sys.executable).with_name("orchestrator"))
HOSTILE = "</script><b id=injected>&"


def orchestrator(*arguments, home, cwd=None, **environment):
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"ORCHESTRATOR_HOME": str(home)} | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def variants_of(scenario, *overrides, scrutiny="usual", **order):
    return load_variants(
        Order(scenario=scenario, overrides=overrides, folder=Path.cwd(), **order), FileTree(), scrutiny
    )


def plan_of(scenario, *overrides, **machine):
    return Plan(variants_of(scenario, *overrides), Machine(**machine))


class Results:
    def __init__(self, folder):
        self.folder = folder
        self.summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
        self.simulation = self.summary["simulations"][0]

    def __getitem__(self, table):
        return pd.read_parquet(self.folder / f"{table}.parquet")


def _one_by_one(plan, store, until=None):
    """The real stages and SUMO, one step after another, which spares a test Ray's start."""
    outcomes = {source.key: store.take_in(source) for source in plan.sources}
    for step in plan.steps:
        parents = {role: outcomes[parent.key] for role, parent in step.parents.items()}
        failed = next((it for it in parents.values() if isinstance(it, Failure)), None)
        outcomes[step.key] = failed or run_stage(store, step.key, step.stage, step.arguments, parents, lambda *_: None)
        if step.stage.name == until:
            break
    return outcomes, outcomes[step.key]


def run_without_ray(scenario, out, *overrides):
    plan, store = plan_of(scenario, *overrides), Store(out.parent / "store")
    outcomes, _ = _one_by_one(plan, store)
    write_run(out, contents_of(plan, outcomes, store), summarise(plan, outcomes))
    return Results(out)


def run_steps(scenario, *overrides, until, **machine):
    """The artifact of the first stage called `until`."""
    _, outcome = _one_by_one(plan_of(scenario, *overrides, **machine), Store(scenario.parent / "store"), until)
    if isinstance(outcome, Failure):
        print(outcome.trace)
        raise (InputError if outcome.bad_input else RunError)(outcome.message)
    return outcome


@contextmanager
def local_server(reply):
    """Gives the address of a server on loopback. `reply` takes a request and gives status, text and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            status, text, headers = reply(self)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/api"
        finally:
            server.shutdown()


def sumo(name, *arguments, folder):
    return programs.run(programs.program(name), *map(str, arguments), folder=folder)


def assert_turns_add_up(results):
    keys = ["replication", "edge_id", "begin"]
    turns = results["turn_counts"].rename(columns={"from_edge": "edge_id"}).groupby(keys)["count"].sum()
    left = results["edge_metrics"].set_index(keys)["left"]
    assert turns.sum() > 0
    assert turns.to_dict() == left[left > 0].to_dict()


def assert_every_vehicle_is_accounted_for(it):
    assert it["planned"] == it["unroutable"] + it["waiting"] + it["discarded"] + it["inserted"]
    assert it["inserted"] == it["arrived"] + it["running"]


def assert_equals_edge_data(edge_metrics, path):
    names = ["entered", "left", "departed", "arrived", "speed", "occupancy", "density"]
    plain = pd.DataFrame(
        {"edge_id": edge.get("id"), "begin": float(interval.get("begin")), "end": float(interval.get("end"))}
        | {name: float(edge.get(name, "nan" if name == "speed" else 0)) for name in names}
        | {"travel_time": float(edge.get("traveltime", "nan"))}
        for interval in etree.parse(path).iter("interval")
        for edge in interval
    )
    pd.testing.assert_frame_equal(edge_metrics[plain.columns], plain, check_dtype=False, check_exact=True)


def graph_of(turns, lengths_m):
    """One-lane edges at 10 m/s, called e0, e1 and so on, with right of way at every turn. They lie 100 m apart."""
    count, turns = len(lengths_m), np.array(sorted(turns), dtype=np.int32).reshape(-1, 2)
    ids, zeros = np.array([f"e{edge}" for edge in range(count)], dtype=object), np.zeros(len(turns))
    edges = Edges(
        ids, np.array(lengths_m, float), np.full(count, 10.0), *np.ones((2, count), int), *np.zeros((8, count))
    )
    arcs = Turns(
        *turns.T.copy(), np.ones(len(turns), int), zeros, zeros > 0, zeros, zeros + 1, zeros, np.full(len(turns), -1)
    )
    shapes = Shapes(np.repeat(np.arange(count), 2), 50.0 * np.arange(2 * count), np.zeros(2 * count))
    return RoadGraph(edges, arcs, Conflicts(*np.zeros((2, 0), np.int32)), shapes)
