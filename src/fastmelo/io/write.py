"""Writing logs and tables. Names stay text: a spreadsheet will not run one as a formula."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastmelo._core.text.column import Text
from fastmelo.atomic import replacing
from fastmelo.errors import LogError
from fastmelo.games.batch import Batch, gathered
from fastmelo.games.fields import (
    COLUMNS,
    COUNT_FIELDS,
    LABEL_FIELDS,
    NEUTRAL,
    PLAYER_FIELDS,
    UNSTATED,
)
from fastmelo.games.parse.times import shown_times
from fastmelo.games.tallies import as_written

ROW_GROUP = 1 << 18  # large enough to compress well, and small enough to stream back
_FORMULA = r"^('*[-+=@])"  # gets one more apostrophe, which the CSV scanner takes off again
_ORDER = ("time", "a", "b", "score", *COUNT_FIELDS)


def write_games(batches: Iterable[Batch], target: str | os.PathLike[str] | IO[bytes]) -> None:
    """Stream a log to a .parquet or .csv path, replaced once it is whole, or as CSV to a file."""
    if not isinstance(target, str | os.PathLike):
        _write_tables(_tables(batches), target, ".csv")
        return
    with replacing(target) as file:
        _write_tables(_tables(batches), file, Path(target).suffix.lower())


def write_columns(columns: Mapping[str, Any], file: IO[bytes], suffix: str) -> None:
    """Write a table of results as .csv, .parquet or .json."""
    table = pa.table({name: _arrow(values) for name, values in columns.items()})
    if suffix == ".json":
        import orjson

        file.write(orjson.dumps(table.to_pylist(), option=orjson.OPT_APPEND_NEWLINE))
    else:
        _write_tables([table], file, suffix)


def _arrow(values: Any) -> Any:
    """Built from buffers, since `pa.array` would spend a fifth of a second importing pandas."""
    array = None if isinstance(values, list) else np.ascontiguousarray(values)
    if array is None or array.dtype.kind not in "ifM":
        return _strings(Text.of(values))
    missing = np.isnan(array) | np.ma.getmask(values)
    known = pa.py_buffer(np.packbits(~missing, bitorder="little"))
    data = pa.py_buffer(array.view(np.uint8))
    return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), [known, data])


def _write_tables(tables: Iterable[Any], file: IO[bytes], suffix: str) -> None:
    import pyarrow.csv
    import pyarrow.parquet

    writer = None
    try:
        for table in tables:
            if suffix == ".csv":
                table = pa.table({name: _for_csv(table[name]) for name in table.column_names})
            if writer is None and suffix == ".csv":
                file.write(",".join(map(_heading, table.column_names)).encode() + b"\n")
                options = pyarrow.csv.WriteOptions(include_header=False)
                writer = pyarrow.csv.CSVWriter(file, table.schema, write_options=options)
            elif writer is None:
                writer = pyarrow.parquet.ParquetWriter(file, table.schema, compression="zstd")
            writer.write_table(table)
    finally:
        if writer is not None:
            writer.close()


def _heading(name: str) -> str:
    """A matrix is headed by players' names, which get the same care as those in its cells."""
    if name.isidentifier():
        return name
    return '"' + re.sub(_FORMULA, r"'\1", name).replace('"', '""') + '"'


def _for_csv(column: Any) -> Any:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring(column.cast(pa.string()), ".000000", "")
    if pa.types.is_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA, r"'\1")
    return column


def _strings(text: Text, missing: Any = None) -> Any:
    data, offsets = text.pack()
    strings = pa.StringArray.from_buffers(len(text), pa.py_buffer(offsets), pa.py_buffer(data))
    return strings if missing is None else pc.if_else(missing, None, strings)


def _tables(batches: Iterable[Batch]) -> Iterator[Any]:
    fields = None
    for batch in map(as_written, gathered(batches, ROW_GROUP)):
        own = set(batch.columns)
        fields = fields or [*(f for f in _ORDER if f in own), *sorted(own - set(_ORDER))]
        if set(fields) != own:
            raise LogError("the files do not all have the same fields; convert each by itself")
        yield pa.table({field: _column(batch, field) for field in fields})


def _column(batch: Batch, field: str) -> Any:
    values = batch.columns[field]
    if field in PLAYER_FIELDS:
        return _strings(batch.names.players.text(values))
    if field in LABEL_FIELDS:
        if not len(batch.names.labels):
            return pa.nulls(len(values), pa.string())
        return _strings(batch.names.labels.text(np.maximum(values, 0)), values < 0)
    if COLUMNS[field].type == "flag":
        return pa.array(values == NEUTRAL, mask=values == UNSTATED)
    return _arrow(shown_times(values, True) if field == "time" and batch.dated else values)
