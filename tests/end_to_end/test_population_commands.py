import json

import pandas as pd

from tests.support import orchestrator, write


def test_fit_sample_and_evaluate_need_neither_ray_nor_sumo(survey, tmp_path):
    def population(*arguments):
        done = orchestrator("population", *arguments, home=tmp_path / "home", cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
        assert done.returncode == 0, done.stderr[-3000:]
        assert not {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {"ray", "libsumo", "traci"}
        return done

    people = survey.rename(columns={"sex": "Sex"}).assign(code=["007", "=1+1", "NA"] * (len(survey) // 3))
    people[::2].to_csv(tmp_path / "survey.csv", sep=";")
    people[1::2].to_parquet(tmp_path / "others.parquet")
    assert "likelihood, step" in population("fit", "survey.csv", "--out", "model", "--model", "autoregressive").stderr
    for name in ("people.csv", "people.parquet"):
        population("sample", "model", "--size", "5000", "--out", name)
    made = pd.read_csv(tmp_path / "people.csv", dtype=str, keep_default_na=False)
    assert list(made) == list(people) and len(made) == 5000 and set(made["code"]) == {"007", "'=1+1", "NA"}
    done = population("evaluate", "people.parquet", "--reference", "others.parquet", "--survey", "survey.csv", "--json")
    found = json.loads(done.stdout)
    assert found["recall"] > 0.8 and found["sampling_zeros"] > 0.03 and found["marginal_srmse"] < 0.1
    assert not any((tmp_path / "home/checkpoints").iterdir())


def test_a_file_that_is_no_model_is_refused_and_the_old_output_stays(tmp_path):
    old, model = write(tmp_path / "people.csv", "mine"), write(tmp_path / "model", "not a model")
    done = orchestrator("population", "sample", model, "--size", "5", "--out", old, home=tmp_path / "home")
    assert (done.returncode, old.read_text()) == (2, "mine") and "is not a model from" in done.stderr
