"""One meso simulation on several cores, with the very result that it has on one.

Traffic forgets: a simulation that starts on empty roads soon has every vehicle just where the whole day's has it, to
the millisecond. So the day is cut into windows of time, each with a SUMO of its own that starts a little before the
one before it ends. Where they meet, SUMO's states are compared. If they differ, as in a lasting jam, the later window
is thrown away and the earlier one goes on in its place.
"""

import hashlib
import multiprocessing
import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from workers.parentage import end_with_parent
from workers.sumo import splicing, stepping
from workers.sumo.stepping import Message, Send

WARM_UP_S = 2400
LOG, STATE = "orchestrator.window.log", "orchestrator.state.xml"
ROAD_USERS = re.compile(rb"<(?:rngState|vehicle|device|rem|tlLogic|approaching) [^>]*>")
QUEUES = re.compile(rb'<vehicles time="(-?\d+)" blockTime="(-?\d+)" value="([^"]*)"')

Start = Callable[..., Any]
"""Starts SUMO in the current folder, with further options, and gives its module."""


@dataclass(frozen=True)
class Mark:
    """How things stand in a window at a meeting."""

    time_s: float
    state: str
    totals: Counter[str]
    logged: int
    """Bytes."""


class Window:
    """A process that sends its mark at each meeting from its own on, and is told at the later ones whether to go on."""

    def __init__(self, start: Start, folder: Path, begin_s: float | None, later_s: Sequence[float], send: Send) -> None:
        self.folder, self._start, self._send = folder.absolute(), start, send
        folder.mkdir()
        self.channel, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(target=self._run, args=(theirs, begin_s, later_s))
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()

    def _run(self, channel: Connection, begin_s: float | None, later_s: Sequence[float]) -> None:
        end_with_parent(signal.SIGKILL)
        self._move_in()
        # Loading once and forking then is slower: each write would split a huge page that the processes share.
        self._sumo = self._start("--save-state.rng")
        if begin_s is not None:
            self._skip_to(begin_s - WARM_UP_S)
            stepping.advance(self._sumo, begin_s, lambda _: self._send({}))
        channel.send(first := self._mark())

        def report(state: Message) -> None:
            self._send(state | {"window": self.folder.name, "inserted": state["inserted"] - arrived_before})

        arrived_before, final = first.totals["inserted"] - first.totals["running"], None
        for meeting_s in later_s:
            stepping.advance(self._sumo, meeting_s, report)
            channel.send(self._mark())
            if not channel.recv():
                break
        else:
            final = stepping.finish(self._sumo, report)
            channel.send((final, self._logged()))
        self._sumo.close()

    def _move_in(self) -> None:
        for file in filter(Path.is_file, Path.cwd().iterdir()):
            (self.folder / file.name).symlink_to(file)
        os.chdir(self.folder)
        with (self.folder / LOG).open("wb") as log:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())

    def _skip_to(self, time_s: float) -> None:
        """The earlier vehicles are loaded and thrown away, so that the later ones get the same random speeds."""
        sumo = self._sumo
        while (now_s := sumo.simulation.getTime()) < time_s:
            for vehicle in sumo.vehicle.getLoadedIDList():
                sumo.vehicle.remove(vehicle)
            stepping.advance(sumo, now_s + stepping.STRIDE_S, lambda _: self._send({}))

    def _mark(self) -> Mark:
        now_s, file = self._sumo.simulation.getTime(), self.folder / STATE
        self._sumo.simulation.saveState(str(file))
        digest = digest_of(file.read_bytes(), round(1000 * now_s))
        return Mark(now_s, digest, Counter(stepping.totals(self._sumo)), self._logged())

    def _logged(self) -> int:
        return (self.folder / LOG).stat().st_size


def digest_of(state: bytes, now_ms: int) -> str:
    """Of all in a saved state that bears on what follows. When a road was last blocked does not."""
    queues = [(max(int(a), now_ms), max(int(b), now_ms), vehicles) for a, b, vehicles in QUEUES.findall(state)]
    held = [it for it in queues if it != (now_ms, now_ms, b"")]
    return hashlib.sha256(repr((ROAD_USERS.findall(state), held)).encode()).hexdigest()


def simulate(start: Start, meetings_s: Sequence[float], send: Send) -> Message | None:
    """The final state, with the outputs in their places.

    None if a window fails. It is then for the caller to run the day in one piece, and to say what is wrong with it.
    """
    with suppress(EOFError, OSError), ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=".")))
        windows = []
        for number, begin_s in enumerate([None, *meetings_s]):
            windows.append(Window(start, scratch / str(number), begin_s, meetings_s[number:], send))
            stack.callback(windows[-1].stop)
        return _relay(windows)
    return None


def _relay(windows: list[Window]) -> Message:
    """Have each window hand over to the next that has its state, and join what those wrote."""
    chain: list[tuple[Window, Mark]] = [(windows[0], windows[0].channel.recv())]
    missed, log_ends = Counter[str](), []
    for window in windows[1:]:
        ours, theirs = chain[-1][0].channel.recv(), window.channel.recv()
        chain[-1][0].channel.send(ours.state != theirs.state)
        if ours.state == theirs.state:
            chain.append((window, theirs))
            missed.update(ours.totals)
            missed.subtract(theirs.totals)
            log_ends.append(ours.logged)
        else:
            window.stop()
    final, logged = chain[-1][0].channel.recv()
    for window, _ in chain:
        window.process.join()
        if window.process.exitcode:
            raise ChildProcessError
    splicing.splice([window.folder for window, _ in chain], [mark.time_s for _, mark in chain[1:]], Path())
    for (window, mark), end in zip(chain, [*log_ends, logged], strict=True):
        sys.stdout.buffer.write((window.folder / LOG).read_bytes()[0 if window is windows[0] else mark.logged : end])
    print(f"Simulated in {len(chain)} of {len(windows)} windows side by side.", flush=True)
    return dict(final, totals={name: count + missed[name] for name, count in final["totals"].items()})
