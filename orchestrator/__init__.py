"""The command line and the daemon, and for notebooks `submit` and `open_run`."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orchestrator.api import BadInputError, Run, RunFailedError, SensorSeries, UnhealthyRunWarning, open_run, submit

__all__ = ["BadInputError", "Run", "RunFailedError", "SensorSeries", "UnhealthyRunWarning", "open_run", "submit"]


def __getattr__(name: str) -> object:
    """The command line, which is in this package too, must not wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'orchestrator' has no attribute {name!r}")
    return getattr(importlib.import_module("orchestrator.api"), name)


def __dir__() -> list[str]:
    return __all__
