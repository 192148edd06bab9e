"""Where a command asks about runs: this home's history, or a daemon elsewhere."""

import shutil
from pathlib import Path
from typing import Protocol

from models.errors import InputError
from orchestrator.machine import Machine
from orchestrator.queue import logs, presence
from orchestrator.queue.history import History
from orchestrator.queue.runs import LogPart, Overview, Run
from orchestrator.results.publishing import SUMMARY, fingerprint_in, publishing

ADDRESS_FILE = "daemon.url"


class Desk(Protocol):
    poll_s: float

    def get(self, named: str) -> Run: ...

    def overview(self, limit: int) -> Overview: ...

    def log(self, run: Run, offset: int) -> LogPart: ...

    def cancel(self, named: str) -> Run: ...

    def results(self, run: Run, out: Path | None) -> Path:
        """A folder on this machine with the run's results: `out`, if it is given."""

    def has_daemon(self) -> bool: ...


class HomeDesk:
    """Whoever may write in a home is its daemon's owner, and needs neither HTTP nor a token."""

    poll_s = 0.1

    def __init__(self, history: History) -> None:
        self.history = history

    def get(self, named: str) -> Run:
        self.history.end_abandoned()
        return self.history.get(named)

    def overview(self, limit: int) -> Overview:
        self.history.end_abandoned()
        return self.history.overview(limit)

    def log(self, run: Run, offset: int) -> LogPart:
        return logs.read(self.history.home, run.id, offset)

    def cancel(self, named: str) -> Run:
        return self.history.cancel(self.get(named).id)

    def results(self, run: Run, out: Path | None) -> Path:
        if not run.has_results:
            raise InputError(f"{run.id} is {run.state}, and has no results. {run.message}".rstrip())
        if not (run.folder / SUMMARY).is_file():
            raise InputError(f"The results of {run.id} are no longer in {run.folder}.")
        if out and out != run.folder:
            with publishing(out, fingerprint_in(run.folder)) as draft:
                shutil.copytree(run.folder, draft, symlinks=True, dirs_exist_ok=True)
        return out or run.folder

    def has_daemon(self) -> bool:
        return presence.is_present(self.history.home, presence.DAEMON)


def is_remote(machine: Machine) -> bool:
    """Without a token, the address of this home's own daemon is the same as none."""
    if machine.url is None or machine.token or machine.token_file:
        return machine.url is not None
    own = machine.home / ADDRESS_FILE
    asked = machine.url.rstrip("/").replace("//localhost:", "//127.0.0.1:")
    if presence.is_present(machine.home, presence.DAEMON) and own.exists() and own.read_text() == asked:
        return False
    raise InputError(
        f"ORCHESTRATOR_URL: {machine.url} is not this home's daemon, so it needs ORCHESTRATOR_TOKEN or "
        "ORCHESTRATOR_TOKEN_FILE. Its owner has the token in ORCHESTRATOR_HOME/token."
    )


def desk_for(machine: Machine) -> Desk:
    if not is_remote(machine):
        return HomeDesk(History(machine.home))
    from orchestrator.client.remote import RemoteDesk  # Only a remote daemon needs HTTP.

    return RemoteDesk(machine)
