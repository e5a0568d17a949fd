"""Frames, arrays and lists as tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fastmelo.errors import LogError
from fastmelo.games.plan import Plan
from fastmelo.games.results import Spelled
from fastmelo.games.table import Table, library_of
from fastmelo.io.options import Options
from fastmelo.io.planning import Header, find_players, make_plan

_EXPECTED = "expected a file, a data frame, Games, or rows of two players and perhaps a score"


def table_of(source: Any, y: Any, options: Options) -> tuple[Table, Plan]:
    """`y`, and options that are values rather than names, join the table as columns."""
    columns, positional = _columns_of(source, options)
    table, header = Table(columns), list(columns)
    named = dict(options.columns)
    for field, values in (options.columns | ({} if y is None else {"score": y})).items():
        is_name = isinstance(values, str | bool) or (
            isinstance(values, tuple) and field == "score" and values is not y
        )
        if not is_name or values is y:
            named[field] = "y" if values is y else f"{field}="
            table.add(named[field], values)
            header = [*(name for name in header if name != named[field]), named[field]]
    if positional and "score" not in {*header, *named} and not options.fixtures:
        raise LogError("the games have no results: pass the first player's scores as y")
    plan = make_plan(header, table.sample, replace(options, columns=named))
    if isinstance(plan.reading, Spelled) and (positional or y is not None):
        # In a frame NaN is how an empty cell arrives; in an array it is a mistake.
        plan = replace(plan, reading=replace(plan.reading, nan_is_unplayed=False))
    return table, plan


def columns_of_frame(frame: Any) -> dict[str, Any] | None:
    """The columns of anything that names them, unconverted."""
    library = library_of(frame)
    if library == "polars" and hasattr(frame, "collect"):
        frame = frame.collect()
    if isinstance(frame, Mapping):
        pairs = list(frame.items())
    elif isinstance(frame, np.ndarray) and frame.dtype.names:
        pairs = [(name, frame[name]) for name in frame.dtype.names]
    elif library == "pandas" and frame.ndim == 2:
        pairs = list(frame.items())
        if frame.index.name is not None and frame.index.name not in frame and len(pairs) > 2:
            pairs.append((frame.index.name, frame.index.to_series()))
    elif library == "polars" and hasattr(frame, "get_columns"):
        pairs = [(column.name, column) for column in frame.get_columns()]
    elif library == "pyarrow" and hasattr(frame, "column_names"):
        pairs = list(zip(frame.column_names, frame.columns, strict=True))
    elif hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "dtype"):
        import pyarrow as pa

        return columns_of_frame(pa.table(frame))
    else:
        return None
    names = [str(name) for name, _ in pairs]
    # Neither of two columns with one name can be the one meant.
    return {
        name if names.count(name) == 1 else f"{name} ({at})": values
        for at, (name, (_, values)) in enumerate(zip(names, pairs, strict=True))
    }


def _columns_of(source: Any, options: Options) -> tuple[dict[str, Any], bool]:
    """The columns by name, and whether those names came from their positions."""
    columns = columns_of_frame(source)
    if columns is None:
        values = _columns_of_rows(source)
    elif find_players(Header(columns), options) or not (
        len(columns) == 2 or list(columns) == ["0", "1", "2"]
    ):
        return columns, False
    else:
        values = list(columns.values())
    return dict(zip(("a", "b", "score"), values, strict=False)), True


def _columns_of_rows(rows: Any) -> list[Any]:
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        columns = list(np.asarray(rows).T)
    else:
        try:
            rows = rows if isinstance(rows, list) else list(rows)
            widths = set(map(len, rows)) or {3}
            if len(widths) > 1 or {str, bytes} & set(map(type, rows)):
                raise LogError(f"{_EXPECTED}, all of one length")
            columns = [[row[at] for row in rows] for at in range(min(widths.pop(), 4))]
        except (TypeError, KeyError):
            raise LogError(_EXPECTED) from None
    if len(columns) not in (2, 3):
        raise LogError(f"{_EXPECTED}, not rows of {len(columns)}")
    return columns
