"""Progress on stderr: live bars in a terminal, and plain lines in a log."""

import time
from collections.abc import Container
from types import TracebackType
from typing import Self

from rich import progress
from rich.console import Console

LOG_EVERY_S = 5.0


class Progress:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bars = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=12),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            console=self._console,
            transient=True,
            disable=not self._console.is_interactive,
            redirect_stdout=False,
        )
        self._bar_of: dict[str, progress.TaskID] = {}
        self._logged_at: dict[str, float] = {}

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._console.is_interactive:
            self._bars.stop()

    def say(self, text: str) -> None:
        self._console.print(text)

    def show(self, key: str, label: str, share: float, detail: str) -> None:
        if key not in self._bar_of:
            self._bar_of[key] = self._bars.add_task(label, total=1, detail="")
        self._bars.update(self._bar_of[key], completed=share, detail=detail)
        due = time.monotonic() - self._logged_at.get(key, -LOG_EVERY_S) >= LOG_EVERY_S
        if detail and due and not self._console.is_interactive:
            self._logged_at[key] = time.monotonic()
            self.say(f"  {label}: {share:.0%}, {detail}")

    def keep_only(self, keys: Container[str]) -> None:
        for key in [it for it in self._bar_of if it not in keys]:
            self._bars.remove_task(self._bar_of.pop(key))
