"""Progress on standard error: one live line on a terminal, and a plain line now and then elsewhere."""

import math
import sys
import time
from typing import Any

from fitwright.reports.words import number, paragraph, printable, title

LINES = 6  # over a whole search, where there is no terminal


class Progress:
    def __init__(self, started: float, seconds: float | None, quiet: bool) -> None:
        self._started, self._seconds, self._quiet = started, seconds, quiet
        self._pause = min(max((seconds or 30) / LINES, 1), 60)
        self._due = started + self._pause
        self._bar: Any = None

    def note(self, text: str) -> None:
        if not self._quiet:
            print(printable(paragraph(text, indent="  ")), file=sys.stderr, flush=True)

    def searching(self, trials: int, criterion: str, value: float | None) -> None:
        now = time.monotonic()
        is_live = sys.stderr is not None and sys.stderr.isatty()
        if self._quiet or (now < self._due and (self._bar or not is_live)):
            return
        state = f"{trials} tried" + ("" if value is None else f", {title(criterion)} {number(value)} so far")
        elapsed = f"{math.floor(now - self._started)} s" + (f" of {self._seconds:g}" if self._seconds else "")
        if is_live:
            self._show(f"{elapsed}  {state}", now - self._started)
        else:
            self.note(f"{elapsed}: {state}")
        self._due = now + (0.2 if is_live else self._pause)

    def _show(self, text: str, elapsed: float) -> None:
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            parts = ("Searching", progress.BarColumn(20), "{task.description}", "[dim](Ctrl-C stops here)")
            self._bar = progress.Progress(*parts, console=Console(stderr=True), transient=True, auto_refresh=False)
            self._bar.add_task(text, total=self._seconds)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=text, completed=elapsed, refresh=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
