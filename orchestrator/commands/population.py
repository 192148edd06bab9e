"""`population fit`, `sample` and `evaluate`, which start neither SUMO nor Ray."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from models.errors import InputError
from orchestrator.commands.exits import AsJson, Debug, reporting

if TYPE_CHECKING:
    from pydantic import BaseModel

app = typer.Typer(help="Synthesise people from a survey, on its own.", no_args_is_help=True, rich_markup_mode=None)

Chosen = TypeVar("Chosen", bound="BaseModel")
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A key of a scenario's population section, as in ignore=[notes]."),
]


@app.command()
def fit(
    survey: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV, Excel or Parquet; a person a row.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model's file (safetensors).")],
    model: Annotated[str, typer.Option(metavar="NAME", help="wgan, autoregressive, published or resampling.")] = "wgan",
    seed: Seed = 1,
    overrides: Overrides = None,
    debug: Debug = False,
) -> None:
    """Learn a survey. An interrupted training resumes."""
    with reporting(debug), _writing(out, survey) as draft:
        from models.population.settings import FitSettings

        settings = _settings(FitSettings, [f"model={model}", *(overrides or [])])
        import torch

        from models.population.model import PopulationModel
        from models.population.training import Trainer
        from orchestrator.cache import keys
        from orchestrator.display.progress import Progress
        from orchestrator.machine import read_machine
        from workers.people.survey_file import read_survey

        read, device = read_survey(survey, settings), "cuda" if torch.cuda.is_available() else "cpu"
        torch.set_num_threads(1)
        key = keys.digest(keys.code_digest("workers.stages.train"), keys.file_digest(survey), settings, seed, device)
        checkpoints = read_machine().home / "checkpoints" / key
        with Progress() as progress:
            progress.say(f"Learning {len(read.people):,} people's {', '.join(read.people.columns)} on the {device}")
            trainer = Trainer(
                seed, checkpoints, lambda share, detail: progress.show(key, settings.model, share, detail)
            )
            PopulationModel.fit(read.people, read.weights, settings, trainer, device).save(draft)
    shutil.rmtree(checkpoints, ignore_errors=True)
    typer.echo(f"Model: {out}")


@app.command()
def sample(
    model: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="From `population fit`.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .parquet or .csv file.")],
    size: Annotated[int | None, typer.Option(metavar="N", help="By default, the sum of the control totals.")] = None,
    seed: Seed = 1,
    overrides: Overrides = None,
    debug: Debug = False,
) -> None:
    """Draw synthetic people. --set takes refine and totals."""
    with reporting(debug), _writing(out, model) as draft:
        from models.population.settings import DrawSettings

        settings = _settings(DrawSettings, [*([] if size is None else [f"size={size}"]), *(overrides or [])])
        if out.suffix.lower() not in (".parquet", ".csv") or not (settings.size or settings.totals.file):
            raise InputError("Give --size or totals.file, and an --out that ends in .parquet or .csv.")
        from workers.people import people_files

        people = people_files.draw_people(model, settings, seed)
        people_files.write_people(people, draft)
    typer.echo("\n".join([*(f"Note: {it}" for it in people.attrs["notices"]), f"{len(people):,} people: {out}"]))


@app.command()
def evaluate(
    synthetic: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    reference: Annotated[Path, typer.Option(exists=True, dir_okay=False, metavar="FILE", help="The true population.")],
    survey: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, metavar="FILE", help="What was learnt, to count copies.")
    ] = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Score synthetic people against a reference. --set takes weight and ignore."""
    with reporting(debug):
        from models.population.settings import SurveyLayout
        from workers.people import people_files

        found = people_files.evaluate(synthetic, reference, survey, _settings(SurveyLayout, overrides or []))
    shown = (
        f"{name:18}{value:>10{',' if isinstance(value, int) else '.3f'}}"
        for name, value in found.items()
        if value is not None
    )
    typer.echo(json.dumps(found) if as_json else "\n".join(shown))


def _settings(model: type[Chosen], overrides: Sequence[str]) -> Chosen:
    from orchestrator.loading import yaml_file
    from orchestrator.loading.entries import from_overrides, merge, nest

    problems: list[str] = []
    entries = merge(from_overrides([it.removeprefix("population.") for it in overrides], problems))
    settings = yaml_file.validate(model, nest(entries), lambda key: "", problems)
    if problems or settings is None:
        raise InputError(*problems)
    return settings


@contextmanager
def _writing(out: Path, source: Path) -> Iterator[Path]:
    """Gives a path to write to, which becomes `out` once it is whole."""
    if out.is_dir() or out.resolve() == source.resolve():
        raise InputError(f"--out: {out} is a folder, or the file that is being read.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        yield Path(scratch, out.name)
        Path(scratch, out.name).replace(out)
