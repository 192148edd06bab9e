"""Where the people come from."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from models.settings import Settings

MAX_PEOPLE = 20_000_000


class PopulationSettings(Settings):
    survey: Path | None = None
    """A CSV or Parquet file with one person a row. By default, a generated demonstration sample."""
    model: Literal["wgan"] = "wgan"
    size: int | None = Field(None, ge=1, le=MAX_PEOPLE)
    """By default, as many people as the demand needs."""
    training_steps: int = Field(3000, ge=1, le=1_000_000)
    """Generator updates."""
