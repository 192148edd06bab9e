"""Where the people come from."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from models.settings import Column, Settings, Words, one_or_several

MAX_PEOPLE = 20_000_000

Model = Literal["wgan", "autoregressive", "published", "resampling"]
Encoder = Literal["dense", "lstm", "seq2seq", "attention", "transformer"]
Columns = Annotated[list[Column], one_or_several(str)]


class SurveyLayout(Settings):
    weight: Column | None = None
    """The column of survey weights. By default `weight`, if there is one."""
    ignore: Columns = []
    """Columns to leave out, besides identifiers."""


class ModelSettings(Settings):
    """What training depends on."""

    model: Model = "wgan"
    """What learns the survey."""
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
    """The survey's column of years, or of ranges of them."""
    employment: Column = "employment"
    """Its column of who works, studies or is retired."""
    student: Column | None = None
    """Its column of who studies, if `employment` does not say so."""
    licence: Column = "licence"
    """Its column of who may drive."""
    cars: Column = "cars"
    """Its column of cars in the household."""
    person: Column = "person_id"
    """What links the diaries to the survey, in both files."""


class RoleValues(Settings):
    """The survey's own words. Where a list is given, every other answer means no."""

    employed: Words | None = None
    """The survey's answers that mean employed. Every other then means no."""
    student: Words | None = None
    """Those that mean studying."""
    licence: Words | None = None
    """Those that mean having a licence."""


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
    """The property that names a zone."""
    residents: Column = "residents"
    """The property that weighs its homes."""
    jobs: Column = "jobs"
    """The property that weighs its workplaces."""


class ZoneSettings(ZoneProperties):
    file: Path | None = None
    """GeoJSON polygons in longitude and latitude."""


class DiaryLayout(Settings):
    """The file's own column names, and its words for driving."""

    depart: Column = "depart_min"
    """The column of minutes from midnight, or H:MM."""
    origin: Column = "origin"
    """The column of where a trip starts, if there is one."""
    purpose: Column = "purpose"
    """The column of where it goes, such as home, work or school."""
    mode: Column = "mode"
    """The column of the means of transport."""
    role: Column = "role"
    """The column of driver or passenger, if there is one."""
    distance: Column = "distance_km"
    """The column of kilometres."""
    car_modes: Words = ["car", "car_1", "car_2", "car_3+"]
    """The modes that are by car."""
    alone_modes: Words = ["car_1"]
    """Where the role is unknown, only these count as driving."""
    driver: Words = ["driver"]
    """The roles that mean driving."""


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
