"""Delimited text: finding its delimiter and its header."""

import csv
from codecs import BOM_UTF8
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from fastmelo._core.text.csv import scan_csv
from fastmelo.arrays import Array
from fastmelo.errors import LogError
from fastmelo.games.columns import Column
from fastmelo.games.results.evidence import Evidence
from fastmelo.games.schema import Schema
from fastmelo.games.table import SAMPLE_ROWS
from fastmelo.io.formats.text import Scanned, TextFormat, writable
from fastmelo.io.layout.detect import HEADER_ROWS, find_schema, header_row
from fastmelo.io.layout.sample import told_apart
from fastmelo.io.layout.words import COMMENTS, words_of
from fastmelo.io.options import Options

DELIMITERS = ",;\t|"
MAX_HEADER_BYTES = 1 << 20  # a longer line is not a header, and is not worth decoding
_NO_HEADER = b"\n"  # which no row can repeat
_SAMPLED_AT_ONCE = 64  # columns, so that a wide file is scanned a few times and not for each


class Csv(TextFormat):
    def __init__(self, head: bytes, complete: bool, options: Options) -> None:
        lines = head.splitlines(keepends=True)
        delimiter, cells, first, stop = _find_header(lines, options)
        if options.header:
            header = told_apart(cells)
        else:
            header, stop = [str(at) for at in range(len(cells))], first
        self.body, self.first_line = sum(map(len, lines[:stop])), stop + 1
        line = b"".join(lines[first:stop]).removeprefix(BOM_UTF8).rstrip(b"\r\n") or _NO_HEADER
        self._shape: dict[str, Any] = {"delimiter": ord(delimiter), "header": line}
        self._shape |= {"fields": len(header), "required": 0, "result": -1, "may_spill": True}
        rows = b"".join(lines[stop : stop + SAMPLE_ROWS])

        @cache
        def sampled_from(start: int) -> Sequence[Column]:
            self._wanted = np.arange(start, start + _SAMPLED_AT_ONCE, dtype=np.int32)[
                : len(header) - start
            ]
            return self.scan(writable(rows), complete, len(rows))[0]

        def sample(name: str) -> Column:
            at = header.index(name)
            return sampled_from(at - at % _SAMPLED_AT_ONCE)[at % _SAMPLED_AT_ONCE]

        self.schema = find_schema(header, sample, options)
        self._wanted = np.array([header.index(name) for name in self.schema.wanted], np.int32)
        self._shape |= _checks(header, self.schema, delimiter)

    def scan(self, block: Array, final: bool, stop: int) -> Scanned:
        return scan_csv(block, final, stop, wanted=self._wanted, **self._shape)


def _checks(header: list[str], schema: Schema, delimiter: str) -> dict[str, Any]:
    """What the scanner is to require of a row's fields."""
    evidence = schema.evidence or Evidence()
    stating = [*evidence.verdicts, *filter(None, [evidence.points])][:1]
    results = [header.index(name) for statement in stating for name in statement.columns]
    results += map(header.index, schema.tally.sources.values() if schema.tally else ())
    # A row may stop short of other columns, as spreadsheets drop empty cells at its end.
    needed = [
        header.index(schema.sources[f]) for f in ("a", "b", "player", "time") if f in schema.sources
    ]
    spelled = delimiter == "," and evidence.verdicts
    # A delimiter in a name would put a name in place of the result, which is then refused anyway.
    after_names = bool(results) and max(results) > max(needed, default=0)
    is_shielded = evidence.verdicts and results[0] - 1 in needed
    is_comment = COMMENTS.intersection(words_of(header[-1]))
    return {
        "required": 1 + max([*needed, *results], default=0),
        "result": results[0] if spelled else -1,
        "may_spill": after_names and bool(is_shielded or is_comment),
    }


def _find_header(lines: list[bytes], options: Options) -> tuple[str, list[str], int, int]:
    """The delimiter, the header, and the lines that it spans. Title rows may stand above it."""
    texts = [
        line[:MAX_HEADER_BYTES].decode("utf-8-sig", "replace") for line in lines[: 2 * HEADER_ROWS]
    ]
    widest: tuple[str, list[str], int, int] = ",", [], 0, 0
    for first in range(min(HEADER_ROWS, len(texts))):
        for delimiter in "\t" if options.format == "tsv" else DELIMITERS:
            reader = csv.reader(
                islice(texts, first, None), delimiter=delimiter, skipinitialspace=True
            )
            try:
                row = [name.strip() for name in next(reader)]
            except csv.Error:
                continue
            candidate = delimiter, row, first, first + reader.line_num
            if options.header and header_row([row], options) is not None:
                return candidate
            if sum(map(bool, row)) > sum(map(bool, widest[1])) and len(widest[1]) < 3:
                widest = candidate
    if any("\ufffd" in name or "\0" in name for name in widest[1]):
        raise LogError(
            f"line {widest[2] + 1} is not UTF-8 text; give the file's encoding,"
            ' such as encoding="utf-16", or its format with format='
        )
    return widest  # so that the error lists the columns that the user meant
