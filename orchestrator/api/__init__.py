"""The Python API. It works through child processes, since notebooks have their own `models` and `workers`."""

from orchestrator.api.child import BadInputError, RunFailedError
from orchestrator.api.run import Run, UnhealthyRunWarning, open_run, submit
from orchestrator.api.series import SensorSeries

__all__ = ["BadInputError", "Run", "RunFailedError", "SensorSeries", "UnhealthyRunWarning", "open_run", "submit"]
