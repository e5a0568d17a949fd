"""What `fastmelo rate --out page.html` puts on its page, and what it must leave out."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fastmelo.cli import output
from fastmelo.errors import ignoring_warnings
from fastmelo.games.batch import Batch
from fastmelo.games.games import Games
from fastmelo.io.stream import Log
from fastmelo.models.estimator import fields_used
from fastmelo.models.online.base import OnlineModel
from fastmelo.report import leaders
from fastmelo.report.tables import suffix_of

if TYPE_CHECKING:
    import pandas as pd

_LEADERS = 12  # fill rows of two, three or four charts, and a matrix that is still legible


class View(NamedTuple):
    """Which of a model's tables is shown."""

    context: str | None = None  # by the strength there, in a fit to the whole log
    at: str | None = None
    peaks: bool = False
    resumed: bool = False
    part: str | None = None  # by a fit to the games of this context alone

    def __str__(self) -> str:
        if self.peaks:
            return "Each player at its best"
        if self.at is not None:
            return f"As it stood at {self.at}, judged with hindsight"
        return "" if self.context is None else f"Strength in {self.context}"


class Page:
    """Collects one table, or one for each context."""

    def __init__(self, path: str, title: str) -> None:
        from fastmelo.report import page  # now, so that a broken installation wastes no fit

        self._layout, self._path, self._title = page, path, title
        self._boards: list[dict[str, Any]] = []
        self._notes: set[str] = set()
        self._rated = 0  # games in the first pass
        self._whole: tuple[Batch, dict[str, int]] | None = None

    def add(self, model: Any, table: dict[str, Any], log: Log, view: View) -> None:
        first = leaders.leading(table, _LEADERS)
        names, in_the_past = first["player"], view.peaks or view.at is not None
        history = self._history(model, names, log, view) if names else None
        scores = leaders.matchups(model, first, view.context, in_the_past) if names[1:] else None
        games = f"{model.n_games_:,} games" + " in all" * (view.at is not None)
        facts = [*filter(None, [str(view)]), games, f"rated by {type(model).__name__}"]
        self._boards.append(self._layout.board(view.part, facts, table, history, scores))

    def write(self) -> None:
        self._layout.write(self._path, self._title, self._boards)
        for note in self._notes:
            output.note(f"the page has no history, since {note}")

    def _history(self, model: Any, names: list[str], log: Log, view: View) -> "pd.DataFrame | None":
        if not isinstance(model, OnlineModel):
            return leaders.fitted_history(model, names) if hasattr(model, "history") else None
        if view.resumed:
            self._notes.add("a resumed model does not keep its earlier ratings")
        elif view.context is not None:
            self._notes.add("ratings in one context are known only at the end; see --by-context")
        elif getattr(model, "grouped_", False):
            self._notes.add("the order of the log's rows does not seem to be that of time")
        elif not log.can_repeat:
            self._notes.add("a pipe cannot be read twice")
        else:
            self._rated = self._rated or log.report.games
            games = log if view.part is None else self._games_in(view.part, model, log)
            history = leaders.replayed_history(model, names, games)
            if log.report.games == self._rated:
                return history
            self._notes.add("the log changed while it was read")
        return None

    def _games_in(self, context: str, model: Any, log: Log) -> Games:
        if self._whole is None:
            with ignoring_warnings():  # the first pass gave them
                batch = log.variant(uses=(*fields_used([model]), "context")).whole()
            codes, rows = np.unique(batch.columns["context"], return_index=True)
            names = batch.labels("context", rows[codes >= 0]).strings()
            self._whole = batch, dict(zip(names, codes[codes >= 0].tolist(), strict=True))
        batch, code_of = self._whole
        return Games._of(batch.take(np.flatnonzero(batch.columns["context"] == code_of[context])))


def page_for(out: str | None, title: str | None) -> Page | None:
    if out is not None and suffix_of(out) == ".html":
        return Page(out, title or "Leaderboard")
    if title is not None:
        raise ValueError("--title heads a page; add --out with a name that ends in .html")
    return None
