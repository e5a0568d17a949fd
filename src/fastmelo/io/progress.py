"""Reporting how much of a log has been read."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

QUIET_SECONDS = 0.5  # quick work shows no bar, and never imports one


class Progress:
    """Draws a bar on stderr if `show` is True, or calls `show(done, total)`, in bytes or rows."""

    def __init__(
        self, show: bool | Callable[[int, int | None], None] | None, total: int | None = None
    ) -> None:
        self._show, self._total = show, total
        self._finished = self._within = 0
        self._started = time.monotonic()
        self._bar: Any = None

    def advance(self, position: int) -> None:
        """Note the position in the current file."""
        self._within = max(self._within, position)
        done = self._finished + self._within
        if callable(self._show):
            self._show(done, self._total)
        elif self._show and time.monotonic() - self._started > QUIET_SECONDS:
            self._draw(done)

    def through[Item](
        self, items: Iterable[Item], total: int, size: Callable[[Item], int]
    ) -> Iterator[Item]:
        """Pass on items whose sizes add up to `total`."""
        self._total, done = total, 0
        try:
            for item in items:
                done += size(item)
                yield item
                self.advance(done)
        finally:
            self.close()

    def finish_file(self, size: int | None) -> None:
        self._finished += self._within if size is None else size
        self._within = 0
        self.advance(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()

    def _draw(self, done: int) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress as Bar

            console = Console(stderr=True)
            self._bar = Bar(
                console=console,
                transient=True,
                redirect_stdout=False,
                disable=not console.is_terminal,
            )
            self._bar.add_task("Working", total=self._total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done)
