"""What the text formats share: a schema, and a scanner that works on any block of whole records."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from fastmelo._core.text.cells import Flaw
from fastmelo.arrays import Array, Codes
from fastmelo.games.columns import Column
from fastmelo.games.parse.names import Names
from fastmelo.games.parse.rejections import SKIP_REMEDY, Reason, Rejections
from fastmelo.games.schema import Draft, Schema

HEAD_BYTES = 1 << 17  # what a schema is made from, unless the first record is longer

# The wanted columns, each row's line and flaw, and the bytes and lines used.
type Scanned = tuple[Sequence[Column], Codes, Codes | None, int, int]

FLAWS = {
    Flaw.MISSING_FIELD: Reason("missing field", f"complete the row; {SKIP_REMEDY}"),
    Flaw.EXTRA_FIELD: Reason(
        "more fields than the header", f"put text that holds the delimiter in quotes; {SKIP_REMEDY}"
    ),
    Flaw.UNCLOSED_QUOTE: Reason(
        "unclosed quote", f"close it within 16 MiB, the limit for a record; {SKIP_REMEDY}"
    ),
    Flaw.SPLIT_DECIMAL: Reason("0,5 split by the delimiter", 'write "0,5" in quotes, or 0.5'),
    Flaw.TOO_LONG: Reason("record over 16 MiB", f"shorten it; {SKIP_REMEDY}"),
    Flaw.NOT_JSON: Reason("not a JSON object", f"put one game on each line; {SKIP_REMEDY}"),
}


class TextFormat(ABC):
    """A format, as one file uses it. It holds no state, so any worker may scan any block."""

    schema: Schema
    body = 0  # where the records start
    first_line = 1
    block_bytes = 1 << 22  # about one batch of games
    record_start = b"\n"  # where a record probably starts: just after this text's first byte

    @abstractmethod
    def scan(self, block: Array, final: bool, stop: int) -> Scanned:
        """Scan the whole records that start before `stop`."""

    def whole_part(self, rest: Array) -> int:
        """How much of what a scan left over is still a whole record, if the file ends there."""
        return 0

    def read(self, block: Array, final: bool, stop: int, names: Names) -> tuple[Draft, int, int]:
        """A draft of the block's records, and the bytes and lines that they took."""
        columns, lines, flaws, consumed, line_count = self.scan(block, final, stop)
        table = dict(zip(self.schema.wanted, columns, strict=True))
        draft = self.schema.read(table, names, rejections_of(flaws, len(lines)))
        draft.unit, draft.lines = "line", lines
        return draft, consumed, line_count


def rejections_of(flaws: Codes | None, size: int) -> Rejections:
    rejections = Rejections(size)
    if flaws is not None and flaws.any():
        for flaw, reason in FLAWS.items():
            rejections.reject(flaws == flaw, reason)
    return rejections


def writable(data: bytes) -> Array:
    """A copy that a scanner may rewrite."""
    return np.frombuffer(bytearray(data), np.uint8)
