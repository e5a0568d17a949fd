"""JSON Lines, and lists of records: a dotted path is a column."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import orjson

from fastmelo._core.text.cells import MAX_RECORD_BYTES, Flaw
from fastmelo._core.text.column import Text
from fastmelo._core.text.json import Kind, scan_json_lines
from fastmelo.arrays import Array, Codes
from fastmelo.errors import LogError, quoted
from fastmelo.games.batch import BATCH_GAMES
from fastmelo.games.columns import Column, column_of
from fastmelo.games.parse.names import Names
from fastmelo.games.schema import Draft
from fastmelo.games.table import SAMPLE_ROWS
from fastmelo.io.formats.json_cells import column_of_cells
from fastmelo.io.formats.text import Scanned, TextFormat, rejections_of
from fastmelo.io.layout.detect import find_schema, names_sides
from fastmelo.io.layout.sample import Header
from fastmelo.io.options import Options

_MAX_DEPTH = 5  # of the keys that are listed as columns
_PARSED_AT_ONCE = 1000  # lines, whose Python objects then stay in cache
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


def _note_paths(record: dict[Any, Any], above: Keys, found: dict[Keys, None]) -> None:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) + 1 < _MAX_DEPTH:
            _note_paths(value, (*above, key), found)
        else:
            found[*above, key] = None


def paths_of(records: Iterable[Any]) -> dict[str, Keys]:
    """The keys that lead to each value, by its dotted path. A key may itself hold a dot."""
    found: dict[Keys, None] = {}
    for record in records:
        if isinstance(record, dict):
            _note_paths(record, (), found)
    return {".".join(map(str, keys)): keys for keys in found}


def are_games(records: Sequence[Any], options: Options) -> bool:
    """Whether the keys of the first records name two players."""
    return names_sides(Header(paths_of(records[:SAMPLE_ROWS])), options)


def values_at(records: Sequence[Any], keys: Keys, default: Any = None) -> list[Any]:
    values = [record.get(keys[0], default) for record in records]
    for key in keys[1:]:
        values = [v.get(key, default) if type(v) is dict else default for v in values]
    return values


class Layout:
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

    @cached_property
    def paths(self) -> list[tuple[bytes, ...]] | None:
        """The wanted keys as the scanner takes them; None if one is not Unicode."""
        try:
            return [tuple(map(str.encode, keys)) for keys in self._keys.values()]
        except UnicodeEncodeError:
            return None

    def values(self, records: list[Any], flaws: Codes) -> list[list[Any]]:
        """Those of each wanted column; rows that cannot supply them are marked in `flaws`."""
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
            columns.append(values)
        return columns

    def columns(
        self, cells: Sequence[Text], kinds: Array, parsed: Sequence[list[Any]], flaws: Codes
    ) -> list[Column]:
        """The same from the scanner's cells, with the `values` of the rows that it left."""
        columns = []
        for at, path in enumerate(self._keys):
            if (default := self._defaults.get(path)) is _ABSENT:
                flaws[kinds[at] == Kind.ABSENT] = Flaw.MISSING_FIELD
            absent = default if isinstance(default, str) else None
            columns.append(column_of_cells(cells[at], kinds[at], parsed and parsed[at], absent))
        return columns

    def draft(self, columns: Iterable[Column], flaws: Codes, names: Names, first: int) -> Draft:
        """Of records in a list, from the one at `first`."""
        table = dict(zip(self.schema.wanted, columns, strict=True))
        draft = self.schema.read(table, names, rejections_of(flaws, len(flaws)))
        draft.unit, draft.offset = "record", first + 1
        return draft


def _is_rounded_id(value: Any) -> bool:
    """orjson makes a float of an integer that is too long, which would merge players."""
    return type(value) is float and abs(value) >= 2.0**63


class JsonLines(TextFormat):
    def __init__(self, head: bytes, complete: bool, options: Options) -> None:
        lines = head.splitlines()[: None if complete else -1][:SAMPLE_ROWS]
        records = [_parse_line(line) for line in lines]
        if not any(isinstance(record, dict) for record in records):
            raise LogError('line 1 is not a JSON object; if it opens an array, use format="json"')
        self._layout = Layout(records, options)
        self.schema = self._layout.schema

    def scan(self, block: Array, final: bool, stop: int) -> Scanned:
        paths = self._layout.paths
        kinds, scanned = scan_json_lines(block, final, stop, paths=paths or [], leave=not paths)
        (*cells, lines), numbers, left, consumed, line_count = scanned
        flaws = np.zeros(len(numbers), np.int32)
        parsed: list[list[Any]] = []
        if left is not None:
            rows = np.flatnonzero(left)
            parsed, flaws[rows] = self._parsed(lines.take(rows))
        if paths and (left is None or not left.all()):
            columns = self._layout.columns(cells, kinds, parsed, flaws)
        else:
            columns = list(map(column_of, parsed or self._layout.values([], flaws)))
        return columns, numbers, flaws, consumed, line_count

    def _parsed(self, lines: Text) -> tuple[list[list[Any]], Codes]:
        """The wanted values and the flaws of the lines that the scanner left."""
        columns: list[list[Any]] = [[] for _ in self.schema.wanted]
        flaws = np.zeros(len(lines), np.int32)
        for at, some in enumerate(batched(lines, _PARSED_AT_ONCE, strict=False)):
            own = flaws[at * _PARSED_AT_ONCE :][: len(some)]
            if max(map(len, some)) > MAX_RECORD_BYTES:
                own[[len(line) > MAX_RECORD_BYTES for line in some]] = Flaw.TOO_LONG
            try:
                records = list(map(orjson.loads, some))
            except orjson.JSONDecodeError:
                records = list(map(_parse_line, some))
            for column, values in zip(columns, self._layout.values(records, own), strict=True):
                column += values
        return columns, flaws


def _parse_line(line: bytes) -> Any:
    try:
        return parse(line)
    except ValueError:
        return None


def record_drafts(records: list[Any], options: Options, names: Names) -> Iterator[Draft]:
    """Drafts of a list of dicts."""
    if not records:
        return
    layout = Layout(records, options)
    for start in range(0, len(records), BATCH_GAMES):
        some = records[start : start + BATCH_GAMES]
        flaws = np.zeros(len(some), np.int32)
        yield layout.draft(map(column_of, layout.values(some, flaws)), flaws, names, start)
