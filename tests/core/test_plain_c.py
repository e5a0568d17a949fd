"""The C that MSVC is given. `make portable` builds the whole package with it."""

import itertools
import random
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CORE = ROOT / "src/fastmelo/_core"
WAYS = {
    "usual": [],
    "switched": ["-DFASTMELO_PLAIN_C", "-std=c11", "-pedantic-errors"],
    "without extensions": ["-std=c11", "-pedantic-errors", "-include", ROOT / "portable/strict.h"],
}
NOT_PORTABLE = re.compile(
    r"__(attribute|builtin|asm|restrict|u?int128|typeof)|\b(memmem|memrchr|alloca)\b"
    r"|\bposix\.|unistd"
    r"|(cdef |<|[(,] ?)(const )?(unsigned )?long\b(?! long)"  # 32 bits on Windows
)


def expected(a, b):
    high, low = divmod(a * b, 2**64)
    bits = [i for i in range(64) if a >> i & 1]
    return [high ^ low, len(bits), min(bits, default=-1), *bits]


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler named cc")
@pytest.mark.parametrize("way", WAYS)
def test_the_primitives_are_right(way, tmp_path):
    source, program = Path(__file__).with_name("primitives.c"), tmp_path / "primitives"
    includes = ["-I", CORE, "-isystem", sysconfig.get_path("include")]
    subprocess.run(["cc", "-O1", *WAYS[way], *includes, source, "-o", program], check=True)
    edges = [0, *(word for i in range(64) for word in (1 << i, (2 << i) - 1))]
    draw = random.Random(0).getrandbits
    pairs = [*itertools.product(edges, edges[::8]), *((draw(64), draw(64)) for _ in range(2000))]
    text = "".join(f"{a} {b}\n" for a, b in pairs)
    lines = subprocess.check_output([program], input=text, text=True).splitlines()
    assert [[*map(int, line.split())] for line in lines] == [expected(*pair) for pair in pairs]


def test_the_kernels_leave_extensions_to_the_headers():
    sources = [path for kind in ("pyx", "pxd", "pxi") for path in CORE.rglob(f"*.{kind}")]
    assert sources
    found = [
        f"{path.name}: {line}"
        for path in sources
        for line in path.read_text("utf-8").splitlines()
        if NOT_PORTABLE.search(line.partition("#")[0])
    ]
    assert not found
