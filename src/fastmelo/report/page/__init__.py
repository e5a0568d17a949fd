"""A leaderboard as one web page that needs no other file."""

from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from fastmelo.arrays import Floats
from fastmelo.atomic import replacing
from fastmelo.report import SIGNATURE, careers, tables

if TYPE_CHECKING:
    import pandas as pd

_PARTS = 1000  # of a point that are kept, so that near ties still sort
_STEPS = 150  # across a chart, about two pixels each
_PLAIN_ROWS = 100  # for readers without scripts; 100,000 would take a browser many seconds


def board(
    name: str | None,
    facts: list[str],
    table: dict[str, Any],
    history: "pd.DataFrame | None",
    matchups: Floats | None,
) -> dict[str, Any]:
    """One table for `write`. The history and the matchups are of its first rows."""
    return {
        "name": name,
        "facts": facts,
        "table": table,
        "history": None if history is None else _curves(history, table["player"]),
        "matchups": None if matchups is None else _plain(100 * matchups),
    }


def write(path: str, title: str, boards: list[dict[str, Any]]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    text = environment.get_template("page.html").render(
        signature=SIGNATURE,
        title=title,
        data={"reach": careers.REACH, "boards": list(map(_for_script, boards))},
        plain=[(each["name"], _first_rows(each["table"])) for each in boards],
    )
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))  # a title may be in no encoding


def _for_script(board: dict[str, Any]) -> dict[str, Any]:
    table = board["table"]
    dates = [name for name, c in table.items() if not isinstance(c, list) and c.dtype.kind == "M"]
    return board | {"table": {name: _plain(c) for name, c in table.items()}, "dates": dates}


def _first_rows(table: dict[str, Any]) -> list[tuple[str, ...]]:
    first = tables.for_reading({name: column[:_PLAIN_ROWS] for name, column in table.items()})
    return list(zip(*tables.cells_of(first)[0], strict=True))


def _plain(values: Any) -> Any:
    """As JSON takes them, with None for what is missing."""
    if isinstance(values, list):
        return values
    if values.dtype.kind == "i":
        return values.tolist()
    if values.dtype.kind == "M":
        return np.ma.masked_array(values.astype("M8[ms]").view(np.int64), np.isnat(values)).tolist()
    return np.ma.masked_invalid(_short(values)).tolist()


def _short(values: Floats) -> Floats:
    """Rounded down, since rounding twice could show a point more than the terminal does."""
    return np.floor(values * _PARTS) / _PARTS


def _curves(history: "pd.DataFrame", players: list[str]) -> dict[str, Any] | None:
    """For each leader in turn, its spells; each is a list of a time, a rating and any deviation."""
    along = careers.axis_of(history)
    history = history.dropna(subset=along)
    if history.empty:
        return None
    times = careers.as_numbers(history[along])
    values = _short(history.filter(["rating", "deviation"]).to_numpy())
    points, span = np.column_stack((times, values)), float(np.ptp(times))
    rows_of = history.groupby("player", sort=False).indices
    curves: list[dict[str, Any]] = []
    for row, player in enumerate(players):
        if len(curves) == len(rows_of):
            break
        if player in rows_of:
            own = points[rows_of[player]]
            spells = (own[rows] for rows in careers.spells(own[:, 0], span))
            kept = [s[careers.outline(s[:, 0], s[:, 1], span / _STEPS)].tolist() for s in spells]
            curves.append({"row": row, "spells": kept})
    return {"axis": "date" if history[along].dtype.kind == "M" else along, "curves": curves}
