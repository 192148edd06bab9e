"""Keeping the runner alive."""

import json
import logging
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from models.errors import InputError
from orchestrator import processes
from orchestrator.commands.exits import Exit

READY_FILE = "engine.json"
LONGEST_PAUSE_S = 30
STOP_WITHIN_S = 20


class Keeper:
    def __init__(self, home: Path) -> None:
        self._home, self._pause_s, self._next_start = home, 0.0, 0.0
        self._runner: subprocess.Popen[bytes] | None = None
        self.ready: dict[str, Any] | None = None
        """What the runner says of its Ray, once it takes runs."""
        self.restarts = 0

    def tend(self) -> None:
        if self._runner and (code := self._runner.poll()) is not None:
            self._pause_s = 0 if self.ready else min(2 * self._pause_s + 1, LONGEST_PAUSE_S)
            self.stop()
            if code == Exit.BAD_INPUT:
                raise InputError("The daemon cannot start Ray with these settings.")
            self.restarts, self._next_start = self.restarts + 1, time.monotonic() + self._pause_s
            logging.warning("Ray or the engine has stopped. Starting them again in %.0f s.", self._pause_s)
        if self._runner is None and time.monotonic() >= self._next_start:
            (self._home / READY_FILE).unlink(missing_ok=True)
            command = [sys.executable, "-P", "-m", "orchestrator.daemon.runner"]
            self._runner = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True)
        if self._runner and not self.ready:
            with suppress(FileNotFoundError, ValueError):
                if (said := json.loads((self._home / READY_FILE).read_text()))["pid"] == self._runner.pid:
                    self.ready = said
                    logging.info("Ready. %s", said["description"])

    def stop(self) -> None:
        runner, self._runner, self.ready = self._runner, None, None
        if runner and runner.stdin:
            runner.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                runner.wait(STOP_WITHIN_S)
            processes.kill_session(runner.pid)
            runner.wait()
