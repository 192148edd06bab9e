"""Where the people come from."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from models.settings import Column, Settings

MAX_PEOPLE = 20_000_000

Model = Literal["wgan", "autoregressive", "published", "resampling"]
Encoder = Literal["dense", "lstm", "seq2seq", "attention", "transformer"]
Words = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Columns = Annotated[list[Column], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class SurveyLayout(Settings):
    weight: Column | None = None
    """The column of survey weights. By default `weight`, if there is one."""
    ignore: Columns = []
    """Columns to leave out, besides identifiers."""


class ModelSettings(Settings):
    """What training depends on."""

    model: Model = "wgan"
    training_steps: int | None = Field(None, ge=1, le=1_000_000)
    """Generator updates against the critic. By default 600 for wgan and 6,000 for published."""
    space: Literal["none", "discrete"] | Encoder = "transformer"
    """For published: where its regularisers measure distance. With none, it is a plain WGAN-GP."""
    bins: dict[Column, list[float]] = {}
    """For columns of numbers, the values at which a new band starts."""
    impossible: list[dict[Column, Words]] = Field([], max_length=1000)
    """Combinations that never appear. Each names columns with values or ranges, all of which must hold."""


class RoleColumns(Settings):
    """The survey's own name for what a day's travel depends on."""

    age: Column = "age"
    employment: Column = "employment"
    student: Column | None = None
    """If `employment` does not say so."""
    licence: Column = "licence"
    cars: Column = "cars"
    person: Column = "person_id"
    """What links the diaries to the survey, in both files."""


class RoleValues(Settings):
    """The survey's own words. Where a list is given, every other answer means no."""

    employed: Words | None = None
    student: Words | None = None
    licence: Words | None = None


class Roles(Settings):
    columns: RoleColumns = RoleColumns()
    values: RoleValues = RoleValues()


class TotalsLayout(Settings):
    across: Column = "sex"
    """For a wide table: the attribute that has a column of counts for each of its values."""
    counts: dict[Column, str] = {"men": "male", "women": "female", "male": "male", "female": "female"}
    """Those columns, with their values. Without any of them, the table is long."""
    rename: dict[Column, str] = {}
    """The survey's word for each of the table's own, for other columns and for values."""


class TotalsSettings(TotalsLayout):
    file: Path | None = None
    """People by one or more attributes, and perhaps by `zone`."""


class ZoneProperties(Settings):
    id: Column = "zone"
    residents: Column = "residents"
    jobs: Column = "jobs"


class ZoneSettings(ZoneProperties):
    file: Path | None = None
    """GeoJSON polygons in longitude and latitude."""


class DiaryLayout(Settings):
    """The file's own column names, and its words for driving."""

    depart: Column = "depart_min"
    """Minutes from midnight, or H:MM."""
    origin: Column = "origin"
    purpose: Column = "purpose"
    mode: Column = "mode"
    role: Column = "role"
    distance: Column = "distance_km"
    car_modes: Words = ["car", "car_1", "car_2", "car_3+"]
    alone_modes: Words = ["car_1"]
    """Where the role is unknown, only these count as driving."""
    driver: Words = ["driver"]


class DiarySettings(DiaryLayout):
    file: Path | None = None
    """The respondents' trips, one a row."""


class FitSettings(SurveyLayout, ModelSettings):
    """What `population fit` takes."""


class DrawSettings(Settings):
    size: int | None = Field(None, ge=1, le=MAX_PEOPLE)
    """By default the sum of the control totals, or else as many people as the demand needs."""
    refine: bool = True
    """Without it, people are independent draws from the model."""
    totals: TotalsSettings = TotalsSettings()


class PopulationSettings(FitSettings, DrawSettings, Roles):
    survey: Path | None = None
    """A table with one person a row. By default, a generated demonstration sample."""
    saved_model: Path | None = None
    """A model from `population fit`, in place of training one."""
    zones: ZoneSettings = ZoneSettings()
    diaries: DiarySettings = DiarySettings()

    @model_validator(mode="after")
    def _diaries_have_their_people(self) -> Self:
        if self.diaries.file and not self.survey:
            raise ValueError("diaries.file needs the survey of the people who kept the diaries")
        return self
