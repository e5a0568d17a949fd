"""A JSON document that is one plain array of games, read with no Python object for each."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo._core.text.json import scan_json_items
from fastmelo.arrays import Array
from fastmelo.errors import LogError
from fastmelo.games.parse.names import Names
from fastmelo.games.schema import Draft
from fastmelo.games.table import READING_THREADS, SAMPLE_ROWS
from fastmelo.io.formats.json import Layout, are_games, parse
from fastmelo.io.formats.text import HEAD_BYTES, TextFormat
from fastmelo.io.options import Options
from fastmelo.parallel import in_order

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\r\n]*\[")
_NOTHING_MORE = re.compile(rb"[ \t\r\n]*\Z")

type _Block = tuple[int, list[Text], Array]  # its first record's place, its cells and their kinds


def array_drafts(data: bytes, options: Options, names: Names) -> Iterator[Draft] | None:
    """None unless the scanner reads all of it. A parser has the last word on any other."""
    if len(data) < HEAD_BYTES or not (opening := _OPENING.match(data)):
        return None  # all of a small one would be parsed for the sample anyway
    records = _first_records(data, opening.end())
    if not are_games(records, options):
        return None
    try:
        layout = Layout(records, options)
    except LogError:  # a fault in the JSON further on comes first
        return None
    if not layout.paths or not (blocks := _blocks(data, opening.end(), layout.paths)):
        return None

    def draft(block: _Block) -> Draft:
        first, cells, kinds = block
        flaws = np.zeros(kinds.shape[1], np.int32)
        return layout.draft(layout.columns(cells, kinds, [], flaws), flaws, names, first)

    return in_order(draft, blocks, max_threads=READING_THREADS)


def _first_records(data: bytes, start: int) -> list[Any]:
    """Enough for a sample; none if the scanner stops short of that, or if there are no more."""
    stop, count, whole = start, 0, np.frombuffer(data, np.uint8)
    while count < SAMPLE_ROWS:
        *_, consumed, found = scan_json_items(whole[stop:][:HEAD_BYTES], paths=[])[1]
        stop, count = stop + consumed, count + found
        if not found or (data[stop - 1] == ord("]") and count < SAMPLE_ROWS):
            return []
    records: list[Any] = parse(b"[%b]" % data[start : stop - 1])
    return records


def _blocks(data: bytes, at: int, paths: list[tuple[bytes, ...]]) -> list[_Block] | None:
    blocks, first, whole = [], 0, np.frombuffer(data, np.uint8)
    while data[at - 1] != ord("]"):
        kinds, scanned = scan_json_items(whole[at:][: TextFormat.block_bytes], paths=paths)
        cells, _, _, consumed, count = scanned
        if not count:
            return None
        blocks.append((first, cells, kinds))
        at, first = at + consumed, first + count
    return blocks if _NOTHING_MORE.match(data, at) else None
