"""Frames, arrays and lists as tables."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from fastmelo.errors import LogError
from fastmelo.games.batch import Batch
from fastmelo.games.fields import PLAYER_FIELDS, RATING_FIELDS
from fastmelo.games.games import Games
from fastmelo.games.results.evidence import Evidence
from fastmelo.games.results.spellings import squeezed
from fastmelo.games.results.statements import Spelled
from fastmelo.games.schema import Schema
from fastmelo.games.table import SAMPLE_ROWS, Table
from fastmelo.io.layout.contests import columns_named
from fastmelo.io.layout.detect import find_schema, names_sides
from fastmelo.io.layout.result import NoResultError
from fastmelo.io.layout.sample import Header, told_apart
from fastmelo.io.options import Options

_TARGET = "y="
_FIRST_VALUES = 10  # among which a column of dicts shows one, though some are null
_EXPECTED = "expected a file, a data frame, Games, or rows of two players and perhaps a score"


def table_of(source: Any, y: Any, options: Options) -> tuple[Table, Schema]:
    """`y`, and options that are values rather than names, join the table as columns."""
    if "score" in options.columns:
        y = None
    if isinstance(source, Games):
        y = y if options.checks_y or "score" not in source._batch.columns else None
        columns, parsed = _parts_of_games(source, y, options)
        positional, options = False, replace(options, may_lack=("a", "b", "score"))
    else:
        (columns, positional), parsed = _columns_of(source, options), None
    table, header = Table(columns, parsed), list(columns)
    named = dict(options.columns)
    for field, values in options.columns.items():
        if not isinstance(values, str | bool) and not (
            (isinstance(values, tuple) and field == "score")
            or (field in PLAYER_FIELDS and columns_named(Header(columns), values))
        ):
            table.add(f"{field}=", values)
            named[field] = f"{field}="
            header.append(named[field])
    has_results = not {"score", "wins"}.isdisjoint((*header, *named))
    if positional and y is None and not has_results and not options.fixtures:
        raise LogError("the games have no results: pass the first player's scores as y")

    def schema_with(**more: str) -> Schema:
        names = [*header, *more.values()]
        return find_schema(
            names, table.sample, replace(options, columns=named | more, has_y=y is not None)
        )

    if y is None:
        return table, _strict(schema_with()) if positional else schema_with()
    table.add(_TARGET, y)
    target = _strict(schema_with(score=_TARGET))
    if positional and len(columns) == 2:
        return table, target
    try:
        own = schema_with(score="score") if parsed and "score" in header else schema_with()
    except NoResultError:
        return table, target
    if own.evidence is None or target.evidence is None or _is_unreadable(own.evidence, table):
        return table, target
    if not options.checks_y:
        return table, own
    stated = next(iter(target.evidence.verdicts), target.evidence.points)
    return table, replace(own, evidence=replace(own.evidence, target=stated))


def _is_unreadable(evidence: Evidence, table: Table) -> bool:
    """Whether a column only has a result's header, as a model's `score` may."""
    if not evidence.verdicts:
        return False
    sample = {name: table.sample(name) for name in evidence.verdicts[0].columns}
    return 2 * evidence.verdicts[0].failures(sample) > min(table.size, SAMPLE_ROWS)


def _strict(schema: Schema) -> Schema:
    """For scores that come as an array."""
    if schema.evidence is None:
        return schema
    verdicts = tuple(
        replace(verdict, strict=True) if isinstance(verdict, Spelled) else verdict
        for verdict in schema.evidence.verdicts
    )
    return replace(schema, evidence=replace(schema.evidence, verdicts=verdicts))


def _parts_of_games(games: Games, y: Any, options: Options) -> tuple[dict[str, Any], Batch]:
    """The fields that options refer to, as users see them, and those that stand as they are."""
    batch, given = games._batch, {*options.columns, *(() if y is None else ["score"])}
    if "weight" in given and "tally" in batch.columns:
        raise LogError("these games' weights hold their counts; give weight= as the table is read")
    named = (*(options.where or ()), *options.columns.values())
    asked = {squeezed(name) for name in named if isinstance(name, str)}
    if options.aliases or given & {"score", *PLAYER_FIELDS}:  # a result may name the winner
        asked.update(PLAYER_FIELDS)
    if y is not None:
        asked.add("score")
    if "time" in given:
        given.add("tiebreak")
    kept = {name: column for name, column in batch.columns.items() if name not in given}
    shown = {name: games._field(name) for name in batch.columns if squeezed(name) in asked}
    return shown, Batch(kept, batch.names, batch.dated)


def columns_of_frame(frame: Any) -> dict[str, Any] | None:
    """The columns of anything that names them, unconverted."""
    if isinstance(frame, Mapping):
        pairs = list(frame.items())
    elif isinstance(frame, list) and frame and all(isinstance(row, dict) for row in frame):
        keys = dict.fromkeys(key for row in frame[:SAMPLE_ROWS] for key in row)
        pairs = [(key, [row.get(key) for row in frame]) for key in keys]
    elif isinstance(frame, np.ndarray) and frame.dtype.names:
        pairs = [(name, frame[name]) for name in frame.dtype.names]
    elif isinstance(frame, np.ndarray | list | tuple) or not (pairs := _named_columns(frame)):
        return None
    names = told_apart(str(name) for name, _ in pairs)
    columns = zip(names, (values for _, values in pairs), strict=True)
    return {name: part for column in columns for name, part in _unnested(*column).items()}


def _unnested(name: str, values: Any) -> dict[str, Any]:
    """A column of structs or of dicts as a column for each of their fields."""
    if _is_polars(values, "Series"):
        from fastmelo.games.arrow import dictionary_of_polars

        values = dictionary_of_polars(values)
    kind = str(getattr(values, "type", None) or getattr(values, "dtype", "object")).lower()
    if kind.startswith("struct") and not isinstance(values, np.ndarray):
        import pyarrow as pa

        from fastmelo.games.arrow import flattened

        return flattened(
            [(name, values.to_arrow() if hasattr(values, "to_arrow") else pa.array(values))]
        )
    first = (
        islice(values, _FIRST_VALUES) if kind == "object" and isinstance(values, Iterable) else ()
    )
    if any(isinstance(value, dict) for value in first):
        from fastmelo.io.formats.json import paths_of, values_at

        records = [value if isinstance(value, dict) else {} for value in values]
        paths = paths_of(records[:SAMPLE_ROWS])
        return {f"{name}.{path}": values_at(records, keys) for path, keys in paths.items()}
    return {name: values}


def _is_polars(value: Any, kind: str) -> bool:
    return (polars := sys.modules.get("polars")) is not None and isinstance(
        value, getattr(polars, kind)
    )


def _named_columns(frame: Any) -> list[tuple[Any, Any]]:
    import narwhals as nw

    # These two may repeat a name, which narwhals refuses; and pandas has an index.
    if nw.dependencies.is_pandas_dataframe(frame):
        pairs = list(frame.items())
        if frame.index.name is not None and frame.index.name not in frame and len(pairs) > 2:
            pairs.append((frame.index.name, frame.index.to_series()))
        return pairs
    if hasattr(frame, "column_names"):
        return list(zip(frame.column_names, frame.columns, strict=True))
    table = nw.from_native(frame, pass_through=True)
    if isinstance(
        table := table.collect() if isinstance(table, nw.LazyFrame) else table, nw.DataFrame
    ):
        return [(column.name, column.to_native()) for column in table.iter_columns()]
    return []


def _columns_of(source: Any, options: Options) -> tuple[dict[str, Any], bool]:
    """The columns by name, and whether those names came from their positions."""
    columns = columns_of_frame(source)
    if not options.header:
        values = (
            _columns_of_rows(source, any_width=True) if columns is None else list(columns.values())
        )
        return {str(at): column for at, column in enumerate(values)}, False
    if columns is None:
        values = _columns_of_rows(source)
    elif names_sides(Header(columns), options) or not (
        len(columns) == 2 or list(columns) == ["0", "1", "2"]
    ):
        return columns, False
    else:
        values = list(columns.values())
    pair = RATING_FIELDS if "a" in options.may_lack else PLAYER_FIELDS
    return dict(zip((*pair, "score"), values, strict=False)), True


def _columns_of_rows(rows: Any, any_width: bool = False) -> list[Any]:
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        columns = list(np.asarray(rows).T)
    else:
        try:
            rows = rows if isinstance(rows, list) else list(rows)
            widths = set(map(len, rows)) or {3}
            if len(widths) > 1 or {str, bytes} & set(map(type, rows)):
                raise LogError(f"{_EXPECTED}, all of one length")
            columns = [
                [row[at] for row in rows]
                for at in range(widths.pop() if any_width else min(widths.pop(), 4))
            ]
        except TypeError, KeyError:
            raise LogError(_EXPECTED) from None
    if len(columns) not in (2, 3) and not any_width:
        raise LogError(f"{_EXPECTED}, not rows of {len(columns)}")
    return columns
