"""The cells of a log of contests: lists of players, labels of games and teams, and places."""

import ast
import math
import re
from typing import Literal

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Floats
from fastmelo.games.columns import Column, as_text
from fastmelo.games.parse.names import EMPTY, MAX_NAME_BYTES, canonical
from fastmelo.games.parse.numbers import FLAGS, MISSING, number, read_values
from fastmelo.games.parse.rejections import SKIP_REMEDY, Reason, Rejections
from fastmelo.games.results.spellings import meaning_of

type Ranking = Literal["place", "points"]  # lower is better, or higher

_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,]+""")
_BRACKETS = ("[]", "()", "{}")
_PLACE = re.compile(r"(?:t-?|=|#|p)?\s*(\d+)\s*(?:st|nd|rd|th|=|\.|t|-\d+)?")
_ABSENT = frozenset(("dns", "dnq", "dnpq", "did not start", "did not qualify", "scr", "scratched"))
_NOT_STARTED = Reason("did not start")
_NO_POINTS = Reason("unreadable points", f"expected a number or a result; {SKIP_REMEDY}")
_BLANK = Text.of([""]).hashes()[0]


def split_lists(column: Column) -> tuple[Text, Array]:
    """The items of cells such as `['ann', 'bo']`, and how many each has. Any other cell is one."""
    items: list[str | bytes] = []
    counts, cells = [], as_text(column)
    for row in range(len(cells)):
        before, cell = len(items), cells[row].decode(errors="replace").strip()
        if cell[:1] + cell[-1:] in _BRACKETS and "\ufffd" not in cell:
            items += map(_unquoted, _ITEM.findall(cell[1:-1]))
        else:
            items.append(cells[row])
        counts.append(len(items) - before)
    return Text.of(items, _as_is), np.array(counts, np.intp)


def _unquoted(item: str) -> str:
    if len(item) < 2 or item[0] not in "'\"" or item[0] != item[-1]:
        return "" if item in ("null", "None", "nan") else item
    try:
        return str(ast.literal_eval(item)) if "\\" in item else item[1:-1]
    except SyntaxError, ValueError:
        return item[1:-1]


def _as_is(item: str | bytes) -> str | bytes:
    return item


def _tidy(label: bytes) -> str | bytes:
    """Labels are equal where names would be."""
    name = canonical(label)
    return name if isinstance(name, str) else "" if name == EMPTY else label


def read_labels(column: Column) -> tuple[Array, Text]:
    """A hash for each row, 0 if it is blank; and the text of each run of equal rows."""
    if not len(column):
        return np.empty(0, np.uint64), Text.of([])
    rows = np.arange(len(column))
    same = (
        column.take(rows[1:]).equals(column.take(rows[:-1]))
        if isinstance(column, Text)
        else column[1:] == column[:-1]
    )
    starts = np.flatnonzero(np.append(True, ~same))
    data, offsets = as_text(column.take(starts)).pack()  # a copy, which outlives the block
    runs = Text(data, offsets[:-1], offsets[1:])
    hashes = runs.hashes()
    if len(odd := runs.unusual(MAX_NAME_BYTES, ())):
        _, first, inverse = np.unique(hashes[odd], return_index=True, return_inverse=True)
        hashes[odd] = Text.of([_tidy(runs[row]) for row in odd[first]], _as_is).hashes()[inverse]
    return np.repeat(hashes * (hashes != _BLANK), np.diff(starts, append=len(column))), runs


def read_ranks(column: Column, ranking: Ranking, rejections: Rejections) -> Floats:
    """Lower is better. A non-finisher has infinity, and a blank NaN."""

    def understand(spelling: str) -> float | Reason:
        if spelling in MISSING or spelling in _ABSENT:
            return _NOT_STARTED if spelling in _ABSENT else math.nan
        if ranking == "place" and (place := _PLACE.fullmatch(spelling)):
            return float(place[1])
        if (value := number(spelling)) is not None:
            return value
        if ranking == "place":
            return math.inf
        meaning = -math.inf if spelling in ("dnf", "dsq", "dq") else meaning_of(spelling)
        meaning = FLAGS.get(spelling, meaning)
        return float(meaning) if isinstance(meaning, float | int) else _NO_POINTS

    values = read_values(column, understand, rejections)
    return values + 0.0 if ranking == "place" else 0.0 - values
