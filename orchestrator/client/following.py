"""Watching runs until they end: their logs as lines, and the steps under way as bars."""

import time
from collections.abc import Callable, Sequence

from orchestrator.client.desk import Desk
from orchestrator.display.progress import Progress
from orchestrator.queue.logs import STAMP_LENGTH
from orchestrator.queue.runs import Run

NO_DAEMON = "No daemon is running. Its runs go on when `orchestrator serve` is back."
QUEUED_AT_ONCE = 3
"""Past so many waiting runs of one command, the later ones will not have started."""


def read_on(desk: Desk, run: Run, offset: int, show: Callable[[str], None]) -> int:
    """Show the log's new lines, and return where they end."""
    while (part := desk.log(run, offset)).text:
        offset = part.offset
        for line in part.text.splitlines():
            show(line)
    return offset


def follow(desk: Desk, ids: Sequence[str], progress: Progress, work: Callable[[], None] | None = None) -> list[Run]:
    """`work` is called over and over, for runs that no daemon carries out."""
    offsets, ended, looked, was_served = dict.fromkeys(ids, 0), dict[str, Run](), 0.0, True

    def show(line: str) -> None:
        progress.say(line[STAMP_LENGTH:])

    while offsets:
        if work:
            work()
            if time.monotonic() - looked < desk.poll_s:
                continue
        else:
            time.sleep(max(0, looked + desk.poll_s - time.monotonic()))
            is_served = desk.has_daemon()
            if was_served and not is_served:
                progress.say(NO_DAEMON)
            was_served = is_served
        looked, queued, bars = time.monotonic(), 0, set()
        for run in map(desk.get, list(offsets)):
            if (queued := queued + (run.state == "queued")) > QUEUED_AT_ONCE:
                break
            offsets[run.id] = read_on(desk, run, offsets[run.id], show)
            for it in run.activity:
                bars.add(run.id + it.label)
                progress.show(run.id + it.label, it.label, it.share, it.detail)
            if not run.is_active:
                ended[run.id] = run
                del offsets[run.id]
        progress.keep_only(bars)
    return [ended[it] for it in ids]
