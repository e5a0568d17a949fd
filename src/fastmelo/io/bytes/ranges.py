"""Reading ranges of one large file at once: plain text, or the frames that pzstd writes.

A worker guesses where its first record starts, and scans up to the next worker's guess. If it
ends exactly there, that guess was right. After a wrong one, the rest is read in sequence.
"""

import os
import struct
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastmelo.arrays import Array
from fastmelo.games.parse.names import Names
from fastmelo.games.schema import Draft
from fastmelo.games.table import READING_THREADS
from fastmelo.io.bytes.archives import PZSTD_HEADER, DamagedError
from fastmelo.io.bytes.blocks import stream_drafts
from fastmelo.io.bytes.source import ByteStream
from fastmelo.io.formats.text import TextFormat
from fastmelo.parallel import in_order, shares_memory

OVERLAP = 1 << 16  # a guess is made within this many bytes of a range's start
REMOTE_RANGE_BYTES = 1 << 25  # large, to be worth a round trip and a table of names
MAX_FRAME_BYTES = 1 << 28  # decoded; a larger frame is left to the sequential reader
_EXPANSION = 12  # more than text usually grows by when decoded, so a buffer seldom doubles


@dataclass(frozen=True)
class Range:
    path: Path
    start: int
    stop: int
    framed: bool

    def stream(self, file: BinaryIO) -> ByteStream:
        """From the start of the range to the end of the file."""
        file.seek(self.start)
        stream = ByteStream.of_file(file)
        return stream.decompressed() if self.framed else stream

    def load(self) -> tuple[Array, int] | None:
        """The range's bytes followed by two overlaps of the next, and how many are its own."""
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.start)
            if not self.framed:
                buffer = np.empty(self.stop - self.start + 2 * OVERLAP, np.uint8)
                return buffer[: file.readinto(buffer.data)], self.stop - self.start
            size = self.stop - self.start
            own = ByteStream.of_file(file, size).decompressed()
            buffer, filled = np.empty(_EXPANSION * size + 2 * OVERLAP + 1, np.uint8), 0
            while True:
                filled += own.fill(buffer[filled : -2 * OVERLAP])
                if filled < len(buffer) - 2 * OVERLAP or filled > MAX_FRAME_BYTES:
                    break
                buffer = np.concatenate((buffer, np.empty_like(buffer)))
            following = ByteStream.of_file(file).decompressed()
            beyond = following.fill(buffer[filled : filled + 2 * OVERLAP])
            if own.truncated or following.truncated or filled > MAX_FRAME_BYTES:
                return None
            return buffer[: filled + beyond], filled


def _ranges(path: Path, framed: bool, size: int) -> Iterator[Range]:
    with path.open("rb", buffering=0) as file:
        end = file.seek(0, os.SEEK_END)
        start = stop = 0
        while stop < end:
            if framed:
                file.seek(stop)
                header = file.read(12)
                known = len(header) == 12 and header.startswith(PZSTD_HEADER)
                stop = stop + 12 + struct.unpack("<I", header[8:])[0] if known else end
            else:
                stop += size
            if end - stop < 4 * OVERLAP:  # too little to guess in
                stop = end
            if stop == end or stop - start >= (size // _EXPANSION if framed else size):
                yield Range(path, start, stop, framed)
                start = stop


def _guess(text: TextFormat, block: Array, at: int) -> int | None:
    found = block[at : at + OVERLAP].tobytes().find(text.record_start)
    return None if found < 0 else at + found + 1


def _read_range(
    text: TextFormat, names: Names | None, part: Range
) -> tuple[Range, int, tuple[Draft, int] | None]:
    """The range, where its first record starts, and its draft and line count if it ended well."""
    try:
        loaded = part.load() if part.stop - part.start <= MAX_FRAME_BYTES else None
    except DamagedError:
        loaded = None
    if loaded is None:
        return part, -1, None
    block, size = loaded
    last = len(block) <= size
    start = text.body if part.start == 0 else _guess(text, block, 0)
    stop = len(block) if last else _guess(text, block, size)
    if start is None or stop is None or start > stop:
        return part, -1, None
    draft, consumed, lines = text.read(block[start:], last, stop - start, names or Names())
    return part, stop - size, (draft, lines) if start + consumed == stop else None


def range_drafts(
    path: Path,
    framed: bool,
    text: TextFormat,
    names: Names,
    executor: Executor | None,
    skip_errors: bool,
    advance: Callable[[int], None],
) -> Generator[Draft]:
    """Drafts of a whole file, in order. `advance` is told how far into it they reach."""
    local = shares_memory(executor)
    parts = _ranges(path.resolve(), framed, text.block_bytes if local else REMOTE_RANGE_BYTES)
    task = partial(_read_range, text, names if local else None)
    line, skip = text.first_line, text.body
    results = in_order(task, parts, executor, READING_THREADS)
    for part, overshoot, result in results:
        if result is None:
            results.close()
            with path.open("rb") as file:
                stream = part.stream(file)
                stream.skip(skip)
                for draft in stream_drafts(stream, text, names, line, skip_errors):
                    advance(file.tell())
                    yield draft
            return
        draft, lines = result
        draft.offset = line
        line, skip = line + lines, overshoot
        advance(part.stop)
        yield draft
