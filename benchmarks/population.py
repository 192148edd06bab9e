"""Population synthesis: `python benchmarks/population.py DATA [PART]...`.

The parts are models, critic, diaries, published and peers; by default all but peers, which needs PEER_PYTHON
to name the interpreter of a separate environment with `ctgan` and `mostlyai-engine`. Each method learns 5% of a
population and makes as many people as that has. SEEDS (3) and PUBLISHED_STEPS (the default's) shorten a run.
"""

import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from measure import print_table, scenario, scratch_home, submit

from models.population import encoders, scores, wgan
from models.population.coding import encode
from models.population.model import PopulationModel
from models.population.settings import ModelSettings
from models.population.training import Sample, Trainer
from workers.sumo.network_file import read_network

SEEDS = range(int(os.environ.get("SEEDS", 3)))
POPULATIONS = {"Chile": "chile_nuble_2017", "NHTS": "us_nhts_2001"}
SHOWN = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "recall_of_missed": "Recall of missed",
    "sampling_zeros": "Sampling zeros",
    "copies": "Copies",
    "marginal_srmse": "SRMSE, 1-way",
    "bivariate_srmse": "2-way",
}
PEER_BUDGET_S = 60


def split(data: Path, name: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    people = pd.read_parquet(data / "people" / f"{POPULATIONS[name]}.parquet").astype("str")
    return people, people.sample(frac=0.05, random_state=100 + seed)


def scored(made: pd.DataFrame, people: pd.DataFrame, sample: pd.DataFrame) -> list[float]:
    together = pd.concat([made[people.columns].astype("str"), people, sample])
    codes = np.column_stack([pd.factorize(values)[0] for _, values in together.items()])
    first, second, third = np.split(codes, np.cumsum([len(made), len(people)]))
    found = scores.score(first, second, None, third)
    return [found[name] for name in SHOWN]


def ours(data: Path, name: str, refinements: list[bool], **settings: object) -> list[list[str]]:
    """A row of means over the seeds for each way of drawing, ending with the seconds of training."""
    figures = []
    for seed in SEEDS:
        (people, sample), started = split(data, name, seed), time.process_time()
        model = PopulationModel.fit(sample, np.ones(len(sample)), ModelSettings(**settings), Trainer(seed))
        seconds, rng = time.process_time() - started, np.random.default_rng(seed)
        figures.append(
            [[*scored(model.sample(len(people), rng, refined=it), people, sample), seconds] for it in refinements]
        )
    return [[*(f"{it:.3f}" for it in row[:-1]), f"{row[-1]:.0f} s"] for row in np.mean(figures, axis=0)]


def models(data: Path, home: Path) -> None:
    rows = (
        [name, f"`{model}`", "yes" if refined else "no", *row]
        for name in POPULATIONS
        for model, ways in (("resampling", [False]), ("autoregressive", [False, True]), ("wgan", [False, True]))
        for refined, row in zip(ways, ours(data, name, ways, model=model), strict=True)
    )
    print_table(["Population", "Model", "Refined", *SHOWN.values(), "Training"], rows)


def critic(data: Path, home: Path) -> None:
    """`wgan` with the same further steps of likelihood, but deaf to its critic."""
    with patch.object(wgan, "generator_loss", return_value=0), patch.object(wgan, "CRITIC_STEPS", 0):
        rows = ([name, *ours(data, name, [False], model="wgan")[0]] for name in POPULATIONS)
        print_table(["Population", *SHOWN.values(), "Training"], rows)


def published(data: Path, home: Path) -> None:
    steps, sample = os.environ.get("PUBLISHED_STEPS"), split(data, "Chile", 0)[1]
    attributes, codes = encode(sample, np.ones(len(sample)))
    seen, unseen = torch.tensor(codes).split(len(codes) * 4 // 5)

    def rows():
        yield ["Resampling", "", *ours(data, "Chile", [False], model="resampling")[0]]
        for space in ("none", "discrete", *encoders.ENCODERS):
            accuracy = ""
            if space in encoders.ENCODERS:
                masked = encoders.pretrain(
                    Sample(seen, torch.ones(len(seen)), [it.size for it in attributes]), Trainer(0), space
                )
                accuracy = f"{masked.predict_masked(unseen)[1]:.2f}"
            yield [
                space,
                accuracy,
                *ours(data, "Chile", [False], model="published", space=space, training_steps=steps)[0],
            ]

    print_table(["Space", "Masked accuracy, held out", *SHOWN.values(), "Training"], rows())


def peers(data: Path, home: Path) -> None:
    def rows():
        for name in POPULATIONS:
            yield [name, "`autoregressive`", *ours(data, name, [True], model="autoregressive")[0]]
            for peer in ("tabular_argn", "ctgan"):
                figures = []
                for seed in SEEDS:
                    people, sample = split(data, name, seed)
                    sample.to_parquet(home / "sample.parquet", index=False)
                    arguments = [peer, home, len(people), PEER_BUDGET_S, seed]
                    script = Path(__file__).with_name("population_peers.py")
                    subprocess.run(
                        [os.environ["PEER_PYTHON"], script, *map(str, arguments)], check=True, stdout=sys.stderr
                    )
                    figures.append(
                        [
                            *scored(pd.read_parquet(home / "made.parquet"), people, sample),
                            float((home / "seconds").read_text()),
                        ]
                    )
                *means, seconds = np.mean(figures, axis=0)
                yield [name, peer, *(f"{it:.3f}" for it in means), f"{seconds:.0f} s"]

    print_table(["Population", "Peer", *SHOWN.values(), "Training"], rows())


def diaries(data: Path, home: Path) -> None:
    """Seattle's days on the schematic Namur. A trip's length is the straight line times 1.3, as when it is placed."""
    employed = [
        "Employed full time (35+ hours/week, paid)",
        "Employed part time (fewer than 35 hours/week, paid)",
        "Self-employed",
    ]
    population = {
        "survey": data / "diaries/persons.parquet",
        "diaries": {"file": data / "diaries/trips.parquet"},
        "columns": {"person": "personid", "licence": "license", "cars": "vehicle_count", "student": "student"},
        "values": {"employed": employed, "student": ["Full-time student"]},
    }
    demand = {"vehicles": 30_000, "commuter_share": 0, "through_share": 0}
    run = submit(scenario(home, "diaries", network={"builtin": "namur"}, population=population, demand=demand), home)
    folder = Path(run.summary["folder"])
    graph, made = read_network(folder / "sumo/base/0/network.net.xml.gz")[0], pd.read_parquet(folder / "trips.parquet")
    xy = pd.DataFrame(graph.midpoints, graph.edges.id)
    made_km = (
        1.3 * np.linalg.norm(xy.loc[made["to_edge"]].to_numpy() - xy.loc[made["from_edge"]].to_numpy(), axis=1) / 1000
    )
    asked = pd.read_parquet(population["diaries"]["file"]).merge(
        pd.read_parquet(population["survey"])[["personid", "weight"]]
    )
    asked = asked[
        (asked["mode"] == "car_1") | asked["mode"].str.startswith("car") & (asked["role"] == "driver")
    ].dropna()
    for title, bins, theirs, ours in (
        (
            "Departure, h",
            [0, 6, 7, 8, 9, 12, 15, 16, 17, 18, 20, 24],
            asked["depart_min"] / 60 % 24,
            made["depart"] / 3600,
        ),
        ("Length, km", [0, 1, 2, 5, 10, 20, 1000], asked["distance_km"], made_km),
    ):
        shares = np.histogram(theirs, bins, weights=asked["weight"])[0], np.histogram(ours, bins)[0]
        rows = (
            [name, *(f"{it:.0%}" for it in row / row.sum())]
            for name, row in zip(("Survey", "Synthetic"), shares, strict=True)
        )
        print_table([title, *(f"{low}–{high}" for low, high in pairwise(bins))], rows)
    print(run.summary["status"], folder)


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = {part.__name__: part for part in (models, critic, diaries, published, peers)}
    with scratch_home() as home:
        for name in sys.argv[2:] or list(parts)[:-1]:
            print(f"\n## {name}", flush=True)
            parts[name](Path(sys.argv[1]).absolute(), home)
