"""Running the command line, and turning its exit code into an exception."""

import json
import subprocess
import sys
from collections import deque
from tempfile import TemporaryFile
from typing import Any

LAST_LINES = 30
PROGRESS = ("✓", "✗", "↻", "  ", "Starting Ray", "Ray dashboard", "The daemon has")


class BadInputError(ValueError):
    """A scenario, one of its files, or the name of a run is wrong."""


class RunFailedError(RuntimeError):
    """Valid input could not be run."""


def ask(*arguments: object, progress: bool = False) -> dict[str, Any]:
    """What the command prints as JSON."""
    said = deque[str](maxlen=LAST_LINES)
    words = [sys.executable, "-X", "utf8", "-P", "-m", "orchestrator", *map(str, arguments)]
    with TemporaryFile() as out:
        with subprocess.Popen(words, stdout=out, stderr=subprocess.PIPE, encoding="utf-8", errors="replace") as child:
            try:
                for line in child.stderr or ():
                    said.extend([] if line.startswith(PROGRESS) else [line])
                    print(line * progress, end="", file=sys.stderr, flush=progress)
            except KeyboardInterrupt:
                child.terminate()
                child.communicate()
                raise
        out.seek(0)
        answer = out.read()
    if child.returncode == 2 or not answer:
        raise (BadInputError if child.returncode == 2 else RunFailedError)("".join(said).strip())
    return dict(json.loads(answer))
