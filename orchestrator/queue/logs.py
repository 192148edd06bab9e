"""Each run's log: a file of lines that start with their time."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from orchestrator.queue.runs import LogPart

STAMP_LENGTH = len("2000-01-01 00:00:00 ")
BYTES_AT_ONCE = 1_000_000


def log_file(home: Path, run_id: str) -> Path:
    return home / "logs" / f"{run_id}.log"


def append(home: Path, run_id: str, text: str) -> None:
    """A line that the disk has no room for is not worth a run."""
    path = log_file(home, run_id)
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        with path.open("a", encoding="utf-8", errors="replace") as log:
            log.write("".join(f"{datetime.now():%Y-%m-%d %H:%M:%S} {line}\n" for line in text.splitlines()))


def read(home: Path, run_id: str, offset: int) -> LogPart:
    try:
        with log_file(home, run_id).open("rb") as log:
            log.seek(offset)
            lines = b"".join(line for line in log.readlines(BYTES_AT_ONCE) if line.endswith(b"\n"))
    except FileNotFoundError:
        lines = b""
    return LogPart(text=lines.decode(errors="replace"), offset=offset + len(lines))
