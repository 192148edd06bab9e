"""`python -m orchestrator`."""

import sys

if not sys.flags.safe_path:
    # The current folder may have a models.py of its own.
    del sys.path[0]

from orchestrator.cli import app

app(prog_name="orchestrator")
