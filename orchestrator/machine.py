"""Settings of the machine and not of a scenario, from ORCHESTRATOR_* variables."""

from pathlib import Path

import platformdirs
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from models.errors import InputError

PREFIX = "ORCHESTRATOR_"


class Machine(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("orchestrator"))
    """Holds the cache, and the runs that are given no `--out`."""
    cpus: int | None = Field(None, ge=1)
    """How many stages run at once. By default, one for each core."""
    sumo_binary: str | None = None
    """The program that the traci backend starts, such as `sumo-gui` or another build of SUMO."""

    overpass_url: str = "https://overpass-api.de/api/interpreter"
    """Where `network.osm.bbox` is downloaded from."""

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()


def read_machine() -> Machine:
    try:
        return Machine()
    except ValidationError as error:
        raise InputError(*(f"{PREFIX}{str(it['loc'][0]).upper()}: {it['msg']}." for it in error.errors())) from None
