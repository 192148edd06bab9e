"""How a command ends: its exit code, and what it says of a failure."""

import signal
import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Annotated

import typer

from models import statuses
from models.errors import InputError, RunError

Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print each result as one line of JSON.")]


class Exit(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    UNHEALTHY = 3
    INTERRUPTED = 130


def exit_for(states: set[str]) -> None:
    if "refused" in states:
        raise typer.Exit(Exit.BAD_INPUT)
    raise typer.Exit({"healthy": 0, "unhealthy": Exit.UNHEALTHY, "failed": Exit.FAILED}[statuses.worst(states)])


def interrupt_on_signals() -> None:
    """Being told to end is the same as Ctrl-C."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


@contextmanager
def reporting(debug: bool) -> Iterator[None]:
    """Turn a failure into its message and exit code."""
    try:
        yield
    except KeyboardInterrupt as error:
        typer.echo(f"Interrupted. {str(error) or 'Finished work is kept, so the same command resumes.'}", err=True)
        raise typer.Exit(Exit.INTERRUPTED) from None
    except (InputError, RunError, OSError, sqlite3.OperationalError) as error:
        if debug:
            traceback.print_exc()
        typer.echo(str(error), err=True)
        raise typer.Exit(Exit.BAD_INPUT if isinstance(error, InputError) else Exit.FAILED) from None
