"""JSON Lines, and lists of records: a dotted path is a column."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import orjson

from fastmelo._core.text.cells import MAX_RECORD_BYTES, Flaw
from fastmelo.arrays import Array, Codes
from fastmelo.errors import LogError, quoted
from fastmelo.games.batch import BATCH_GAMES
from fastmelo.games.columns import Column, column_of
from fastmelo.games.parse.names import Names
from fastmelo.games.schema import Draft
from fastmelo.games.table import SAMPLE_ROWS
from fastmelo.io.formats.text import Scanned, TextFormat, rejections_of
from fastmelo.io.layout.detect import find_schema
from fastmelo.io.options import Options

_MAX_DEPTH = 5  # of the keys that are listed as columns
_ABSENT = object()

type Keys = tuple[Any, ...]


def parse(data: bytes) -> Any:
    """Raises ValueError."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    # orjson is strict, but Python writes NaN, and stray bytes in unused fields do not matter.
    try:
        return json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _paths(record: Any, above: Keys = ()) -> Iterator[Keys]:
    for key, value in record.items() if isinstance(record, dict) else ():
        if isinstance(value, dict) and len(above) + 1 < _MAX_DEPTH:
            yield from _paths(value, (*above, key))
        else:
            yield (*above, key)


def paths_of(records: Iterable[Any]) -> dict[str, Keys]:
    """The keys that lead to each value, by its dotted path. A key may itself hold a dot."""
    found = dict.fromkeys(keys for record in records for keys in _paths(record))
    return {".".join(map(str, keys)): keys for keys in found}


def values_at(records: Sequence[Any], keys: Keys, default: Any = None) -> list[Any]:
    values = [record.get(keys[0], default) for record in records]
    for key in keys[1:]:
        values = [v.get(key, default) if type(v) is dict else default for v in values]
    return values


class _Layout:
    """A schema for records, and the keys of its columns."""

    def __init__(self, records: Sequence[Any], options: Options) -> None:
        records = [record for record in records[:SAMPLE_ROWS] if isinstance(record, dict)]
        paths = paths_of(records)
        # Records such as Lichess's leave out a draw's winner, and all of the first may be draws.
        if "status" in paths and any(path.startswith("players.") for path in paths):
            paths.setdefault("winner", ("winner",))
        self.schema = find_schema(paths, lambda p: column_of(values_at(records, paths[p])), options)
        self._keys = {path: paths[path] for path in self.schema.wanted}
        self._players = [self.schema.sources.get(side, "") for side in "ab"]
        # A nested name is left out for a guest, and a result if other keys stand in for it.
        self._defaults = {p: "?" if len(paths[p]) > 1 else _ABSENT for p in self._players if p}
        statements = self.schema.evidence.statements if self.schema.evidence else []
        if len(statements) == 1 and len(paths[result := statements[0].columns[0]]) == 1:
            self._defaults[result] = _ABSENT

    def columns(self, records: list[Any], flaws: Codes) -> list[Column]:
        """The wanted columns; rows that cannot supply them are marked in `flaws`."""
        if set(map(type, records)) - {dict}:
            flaws[[not isinstance(r, dict) for r in records] & (flaws == 0)] = Flaw.NOT_JSON
            records = [record if isinstance(record, dict) else {} for record in records]
        columns = []
        for path, keys in self._keys.items():
            values = values_at(records, keys, self._defaults.get(path))
            kinds = set(map(type, values))
            if self._defaults.get(path) is _ABSENT and kinds & {object, dict}:
                absent = [type(value) in (object, dict) for value in values]
                flaws[absent & (flaws == 0)] = Flaw.MISSING_FIELD
                values = [None if gone else v for gone, v in zip(absent, values, strict=True)]
            if path in self._players and float in kinds and any(map(_is_rounded_id, values)):
                raise LogError(f"{quoted(path)} has an id of over 64 bits; write the ids in quotes")
            columns.append(column_of(values))
        return columns


def _is_rounded_id(value: Any) -> bool:
    """orjson makes a float of an integer that is too long, which would merge players."""
    return type(value) is float and abs(value) >= 2.0**63


class JsonLines(TextFormat):
    block_bytes = 1 << 19  # a block's Python objects then stay in cache

    def __init__(self, head: bytes, complete: bool, options: Options) -> None:
        lines = head.splitlines()[: None if complete else -1][:SAMPLE_ROWS]
        records = [_parse_line(line) for line in lines]
        if not any(isinstance(record, dict) for record in records):
            raise LogError('line 1 is not a JSON object; if it opens an array, use format="json"')
        self._layout = _Layout(records, options)
        self.schema = self._layout.schema

    def scan(self, block: Array, final: bool, stop: int) -> Scanned:
        data = block[:stop].tobytes()
        if not final or stop < len(block):
            last_break = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1))
            data = data[: last_break + 1]
        lines = data.splitlines()
        numbers = np.arange(len(lines), dtype=np.int32)
        try:
            records = list(map(orjson.loads, lines))
        except orjson.JSONDecodeError:
            numbers = numbers[[bool(line.strip(b" \t\x1a\xef\xbb\xbf")) for line in lines]]
            records = [_parse_line(lines[number]) for number in numbers.tolist()]
        flaws = np.zeros(len(records), np.int32)
        if len(data) > MAX_RECORD_BYTES:
            flaws[[len(lines[number]) > MAX_RECORD_BYTES for number in numbers]] = Flaw.TOO_LONG
        return self._layout.columns(records, flaws), numbers, flaws, len(data), len(lines)


def _parse_line(line: bytes) -> Any:
    try:
        return parse(line)
    except ValueError:
        return None


def record_drafts(records: list[Any], options: Options, names: Names) -> Iterator[Draft]:
    """Drafts of a list of dicts."""
    if not records:
        return
    layout = _Layout(records, options)
    schema = layout.schema
    for start in range(0, len(records), BATCH_GAMES):
        some = records[start : start + BATCH_GAMES]
        flaws = np.zeros(len(some), np.int32)
        table = dict(zip(schema.wanted, layout.columns(some, flaws), strict=True))
        draft = schema.read(table, names, rejections_of(flaws, len(some)))
        draft.unit, draft.offset = "record", start + 1
        yield draft
