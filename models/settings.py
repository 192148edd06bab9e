"""The base of every group of settings, and the value types that they share."""

import re
import unicodedata
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

DAY_S = 86_400
HOUR_S = 3_600
METRES_PER_DEGREE = 111_200
MAX_TIME_S = 366 * DAY_S

Base = TypeVar("Base", bound=BaseModel)


class Settings(BaseModel):
    """Frozen, and strict about unknown keys. A field's docstring is its documentation."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )

    def narrowed_to(self, base: type[Base]) -> Base:
        """Only the settings of a base class, for a stage whose key must not depend on the others."""
        return base(**self.model_dump(include=set(base.model_fields)))


def column_name(text: object) -> str:
    """Columns of users' tables are known by this form of their name, however it is spelt."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFC", str(text)).strip("\ufeff").strip().casefold())


def clock_to_seconds(value: object) -> object:
    if isinstance(value, str) and ":" in value:
        clock = re.fullmatch(r"(\d+):([0-5]\d)(?::([0-5]\d))?", value.strip())
        if clock is None:
            raise ValueError("should be seconds, H:MM or H:MM:SS")
        return int(clock[1]) * HOUR_S + int(clock[2]) * 60 + int(clock[3] or 0)
    return value


def one_or_several(kind: type) -> BeforeValidator:
    """For a list, in whose place one value may be written."""
    return BeforeValidator(lambda it: [it] if isinstance(it, str | int) else it, list[kind] | kind)  # type: ignore[valid-type]


CLOCK_SCHEMA = WithJsonSchema({"type": ["integer", "string"], "format": "time-of-day"})
Words = Annotated[list[str], one_or_several(str)]
Column = Annotated[str, AfterValidator(column_name)]
Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[int, Field(ge=0, le=MAX_TIME_S), BeforeValidator(clock_to_seconds), CLOCK_SCHEMA]
Duration = Annotated[int, Field(gt=0, le=MAX_TIME_S), BeforeValidator(clock_to_seconds), CLOCK_SCHEMA]
