"""What `fastmelo rate --out page.html` puts on its page, and what it must leave out."""

from typing import TYPE_CHECKING, Any, NamedTuple

from fastmelo.cli import output
from fastmelo.games.games import Games
from fastmelo.io.stream import Log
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

    def add(
        self, model: Any, table: dict[str, Any], log: Log, view: View, games: Games | None = None
    ) -> None:
        """`games` are those that the model was fitted to, if they are not the whole log."""
        first = leaders.leading(table, _LEADERS)
        names, in_the_past = first["player"], view.peaks or view.at is not None
        history = self._history(model, names, log, view, games) if names else None
        scores = leaders.matchups(model, first, view.context, in_the_past) if names[1:] else None
        count = f"{model.n_games_:,} games" + " in all" * (view.at is not None)
        facts = [*filter(None, [str(view)]), count, f"rated by {type(model).__name__}"]
        self._boards.append(self._layout.board(view.part, facts, table, history, scores))

    def write(self) -> None:
        self._layout.write(self._path, self._title, self._boards)
        for note in self._notes:
            output.note(f"the page has no history, since {note}")

    def _history(
        self, model: Any, names: list[str], log: Log, view: View, games: Games | None
    ) -> "pd.DataFrame | None":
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
            rated = log.report.games
            history = leaders.replayed_history(model, names, log if games is None else games)
            if log.report.games == rated:
                return history
            self._notes.add("the log changed while it was read")
        return None


def page_for(out: str | None, title: str | None) -> Page | None:
    if out is not None and suffix_of(out) == ".html":
        return Page(out, title or "Leaderboard")
    if title is not None:
        raise ValueError("--title heads a page; add --out with a name that ends in .html")
    return None
