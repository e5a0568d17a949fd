"""Small logs and the helpers that the reader's tests share."""

import bz2
import gzip
import io
import lzma
import struct
import zipfile
from compression import zstd
from contextlib import ExitStack, contextmanager
from unittest import mock

import numpy as np

from fastmelo import Elo, read_games, stream_games
from fastmelo.io.formats.json import JsonLines
from fastmelo.io.formats.pgn import Pgn
from fastmelo.io.formats.text import TextFormat

GAMES = [("ann", "bo", 1.0), ("bo", "cy", 0.5), ("cy", "ann", 0.0)]
CSV = "a,b,score\nann,bo,1\nbo,cy,0.5\ncy,ann,0\n"
RESULTS = {1.0: "1-0", 0.5: "1/2-1/2", 0.0: "0-1"}
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}


def encoded(data):
    return data.encode() if isinstance(data, str) else data


def read(data, **options):
    return read_games(io.BytesIO(encoded(data)), **options)


def rows(games):
    names = games.players
    return list(zip(names[games.a], names[games.b], games.score.tolist(), strict=True))


def streamed(source, **options):
    return [row for games in stream_games(source, **options) for row in rows(games)]


def times(games):
    return np.datetime_as_string(games.time, "s").tolist()


def assert_rated_as(model, games):
    """Against Elo in plain Python."""
    ratings = {}
    for a, b, score in games:
        gap = ratings.setdefault(a, 1500) - ratings.setdefault(b, 1500)
        change = 32 * (score - 1 / (1 + 10 ** (-gap / 400))) * (a != b)
        ratings[a] += change
        ratings[b] -= change
    assert list(model.players_) == list(ratings)
    np.testing.assert_allclose(model.ratings_, list(ratings.values()), atol=1e-3)


def assert_reads(source, games=GAMES, **options):
    """Through every public way in."""
    assert rows(read_games(source, **options)) == games
    assert streamed(source, **options) == games
    assert_rated_as(Elo().fit(source, **options), games)


def many(count):
    return [(f"p{i % 97}", f"q{i * 7 % 89}", i % 3 / 2) for i in range(count)]


def csv_of(games):
    return "a,b,score\n" + "".join(f"{a},{b},{score}\n" for a, b, score in games)


def pgn_of(games, tags="", moves="1. e4 e5"):
    return "".join(
        f'[Event "x"]\n{tags}[White "{a}"]\n[Black "{b}"]\n[Result "{RESULTS[score]}"]\n\n'
        f"{moves} {RESULTS[score]}\n\n"
        for a, b, score in games
    )


def jsonl_of(games):
    return "".join(f'{{"a": "{a}", "b": "{b}", "score": {score}}}\n' for a, b, score in games)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def pzstd(data, size):
    """Each frame follows a skippable one that gives its size."""
    frames = (zstd.compress(data[at : at + size]) for at in range(0, len(data), size))
    return b"".join(struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame for frame in frames)


@contextmanager
def blocks_of(size):
    with ExitStack() as stack:
        for kind in (TextFormat, Pgn, JsonLines):
            stack.enter_context(mock.patch.object(kind, "block_bytes", size))
        yield
