"""Settings of the machine and not of a scenario, from ORCHESTRATOR_* variables."""

from pathlib import Path
from typing import Self

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from models.errors import InputError

PREFIX = "ORCHESTRATOR_"
HOST_AND_PORT = r"^[\w.-]+:\d{1,5}$"


class Machine(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("orchestrator"))
    """Holds the cache, the history, and the runs that are given no `--out`."""
    cpus: int | None = Field(None, ge=0)
    """How many stages run at once. By default, one for each core."""
    sumo_binary: str | None = None
    """The program that the traci backend starts, such as `sumo-gui` or another build of SUMO."""
    overpass_url: str = "https://overpass-api.de/api/interpreter"
    """Where `network.osm.bbox` is downloaded from."""
    cache_gb: float = Field(20, ge=0)
    log_days: float = Field(30, ge=0)

    host: str = "127.0.0.1"
    port: int = Field(8750, ge=0, le=65_535)
    """With 0, the daemon takes any free one."""
    schedules: Path | None = None
    max_queue: int = Field(5000, ge=1)
    max_upload_mb: int = Field(2000, ge=1)
    """For each file."""

    url: str | None = Field(None, pattern=r"^https?://\S+$")
    """Of a daemon that is not this home's."""
    token: SecretStr | None = None
    token_file: Path | None = None

    ray_address: str | None = None
    """An existing cluster to use."""
    ray_listen: str | None = Field(None, pattern=HOST_AND_PORT)
    """Where other machines can join the daemon's own cluster."""
    ray_token_file: Path | None = None

    @field_validator("home", "schedules", "token_file", "ray_token_file")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @model_validator(mode="after")
    def _something_can_run(self) -> Self:
        if self.cpus == 0 and not (self.ray_listen or self.ray_address):
            raise InputError(f"{PREFIX}CPUS: 0 needs other machines to run the stages. See {PREFIX}RAY_LISTEN.")
        if self.ray_listen and self.ray_address:
            raise InputError(f"{PREFIX}RAY_LISTEN is for a cluster of our own, so it excludes {PREFIX}RAY_ADDRESS.")
        return self


def read_machine() -> Machine:
    try:
        return Machine()
    except ValidationError as error:
        raise InputError(*(f"{PREFIX}{str(it['loc'][0]).upper()}: {it['msg']}." for it in error.errors())) from None
