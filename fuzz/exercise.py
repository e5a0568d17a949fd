"""The process that run.py starts under the sanitizers. Arguments: seed, first input, count."""

import ctypes
import json
import sys
from random import Random
from types import SimpleNamespace
from typing import Any

import inputs
import numpy as np

from fastmelo._core import cpu
from fastmelo._core.text.column import Picked, Text
from fastmelo._core.text.csv import scan_csv
from fastmelo._core.text.json import Kind, scan_json_items, scan_json_lines
from fastmelo._core.text.names import NameTable
from fastmelo._core.text.numbers import parse_numbers, split_clocks
from fastmelo._core.text.pgn import scan_pgn

ROUND = 1000  # inputs that share a generator and a name table, so a round can be run alone
WANTED = [np.array(columns, np.int32) for columns in ([0, 1, 2], [2, 0], [5], [0])]
TAGS = [b"White", b"Black", b"Result"]
PATHS = [(b"a",), (b"p", "é".encode()), (b"score",)]

# The sanitizer's allocator, directly: Python's and NumPy's leave slack that hides an overread.
LIBC = ctypes.CDLL(None)
LIBC.malloc.argtypes, LIBC.malloc.restype = [ctypes.c_size_t], ctypes.c_void_p
LIBC.free.argtypes, LIBC.free.restype = [ctypes.c_void_p], None
VIEW = ctypes.pythonapi.PyMemoryView_FromMemory
VIEW.argtypes, VIEW.restype = [ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int], ctypes.py_object
WRITABLE = 0x200


def parsed(data: bytes) -> Any:
    return json.loads(data.decode(errors="surrogateescape"))


def scan(kind: int, block: Any, random: Random) -> list[Text]:
    size = len(block)
    if kind == 2:
        return [Text(block, np.zeros(1, np.int32), np.array([size], np.int32))]
    final, stop = random.random() < 0.6, random.choice((size, random.randint(0, size)))
    if kind == 1:
        columns, lines, _, consumed, _ = scan_pgn(block, final, stop, tags=TAGS)
    elif kind == 3 and random.random() < 0.3:
        columns, lines, _, consumed, count = scan_json_items(block, paths=PATHS)[1]
        assert len(parsed(b"[%b]" % bytes(block)[: max(consumed - 1, 0)])) == count
        final = False
    elif kind == 3:
        kinds, (columns, lines, _, consumed, _) = scan_json_lines(block, final, stop, paths=PATHS)
        written = bytes(block).splitlines()
        for row in np.flatnonzero(kinds[0]):
            name = parsed(written[lines[row]]).get("a")
            assert kinds[0, row] != Kind.STRING or columns[0][row] == name.encode()
    else:
        columns, lines, _, consumed, _ = scan_csv(
            block,
            final,
            stop,
            delimiter=random.choice(b",,,,;\t|"),
            wanted=random.choice(WANTED),
            required=3,
            fields=random.choice((1, 3, 4)),
            result=random.choice((-1, 0, 2)),
            may_spill=len(block) % 2 == 0,
            header=b"a,b,score",
        )
    assert 0 <= consumed <= size
    assert consumed == size or not final or stop < size
    assert all(len(column) == len(lines) for column in columns)
    return columns


def use(columns: list[Text], table: NameTable, known: dict[bytes, int], random: Random) -> None:
    text, other = random.choice(columns), columns[0]
    parse_numbers(text)
    split_clocks(text)
    names = [text[row] for row in range(len(text))]
    assert table.add(text).tolist() == [known.setdefault(name, len(known)) for name in names]
    random.choice(
        (
            text.pack,
            text.strings,
            lambda: text.hashes(caseless=True),
            lambda: text.unusual(30, ("bye",)),
            lambda: text.equals(other),
            lambda: text.or_else(other),
            lambda: table.find(Text.of(names, bytes)),
            lambda: Text.of(np.array(text.strings(), object)[::-1], rows=slice(1, None)),
            lambda: Picked(SimpleNamespace(text=text), np.arange(len(text), dtype=np.int32)).pack(),
            lambda: Text.of_integers(text.hashes().view(np.int64)),
            lambda: Text.of_ascii(np.array(text.strings(), str)[:, None].view(np.uint32)),
        )
    )()


def run_round(random: Random, count: int) -> None:
    makers = (inputs.csv, inputs.pgn, inputs.field, inputs.json_records)
    seeds = [[make(random).encode() for _ in range(20)] for make in makers]
    table = NameTable()
    known: dict[bytes, int] = {}
    for _ in range(count):
        cpu.use(random.choice(cpu.WIDTHS))
        kind = random.choice((0, 0, 1, 1, 2, 3, 3))
        data = inputs.mutated(random.choice(seeds[kind]), random)
        address = LIBC.malloc(len(data))
        block = VIEW(address, len(data), WRITABLE)
        block[:] = data
        use(scan(kind, block, random), table, known, random)
        LIBC.free(address)
    table.truncate(len(known) // 2)
    assert list(table.text()) == list(known)[: len(known) // 2]


def main(seed: int, first: int, count: int) -> None:
    for start in range(first, first + count, ROUND):
        if sys.stderr.isatty() or start % (100 * ROUND) == 0:
            print(f"--seed {seed} --first {start}", end="\r", file=sys.stderr, flush=True)
        run_round(Random(f"{seed} {start}"), min(ROUND, first + count - start))
    print(f"\n{count:,} inputs, no finding")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
