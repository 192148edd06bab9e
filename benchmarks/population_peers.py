"""One peer of `population.py`, in the peers' own environment: PEER FOLDER PEOPLE BUDGET_S SEED."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd


def ctgan(sample: pd.DataFrame, people: int, budget_s: float, seed: int) -> tuple[pd.DataFrame, float]:
    """It has no time limit, so two short trainings show first how many epochs fit."""
    from ctgan import CTGAN

    def trained(epochs: int) -> tuple[CTGAN, float]:
        model, started = CTGAN(epochs=epochs), time.perf_counter()
        model.set_random_state(seed)
        model.fit(sample, list(sample.columns))
        return model, time.perf_counter() - started

    trained(1)
    one_s, four_s = trained(1)[1], trained(4)[1]
    model, seconds = trained(max(1, 1 + round(3 * (budget_s - one_s) / (four_s - one_s))))
    return model.sample(people), seconds


def tabular_argn(sample: pd.DataFrame, people: int, budget_s: float, seed: int) -> tuple[pd.DataFrame, float]:
    """Without the protection of rare values, which would cost it recall."""
    from mostlyai import engine

    engine.set_random_state(seed)
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        engine.split(sample, tgt_encoding_types=dict.fromkeys(sample, "TABULAR_CATEGORICAL"), workspace_dir=folder)
        engine.analyze(value_protection=False, workspace_dir=folder)
        engine.encode(workspace_dir=folder)
        engine.train(max_training_time=budget_s / 60, workspace_dir=folder)
        seconds = time.perf_counter() - started
        engine.generate(sample_size=people, workspace_dir=folder)
        return pd.read_parquet(Path(folder, "SyntheticData")), seconds


if __name__ == "__main__":
    peer, folder, people, budget_s, seed = sys.argv[1:]
    sample = pd.read_parquet(Path(folder, "sample.parquet")).astype(object)
    made, seconds = {"ctgan": ctgan, "tabular_argn": tabular_argn}[peer](
        sample, int(people), float(budget_s), int(seed)
    )
    made.to_parquet(Path(folder, "made.parquet"))
    Path(folder, "seconds").write_text(str(seconds))
