"""pandas, polars, pyarrow and NumPy objects."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fastmelo import Elo, read_games
from fastmelo.errors import LogError
from fastmelo.games import table
from tests.io.logs import GAMES, assert_rated_as, assert_reads, many, rows, times

COLUMNS = dict(zip(("a", "b", "score"), map(list, zip(*GAMES, strict=True)), strict=True))
PANDAS, POLARS, ARROW = pd.DataFrame(COLUMNS), pl.DataFrame(COLUMNS), pa.table(COLUMNS)
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table]
FRAMES = {
    "dict": COLUMNS,
    "rows": GAMES,
    "records": ARROW.to_pylist(),
    "objects": np.array(GAMES, object),
    "strings": np.array(GAMES),
    "structured": np.array(GAMES, [("a", "U3"), ("b", "S3"), ("score", "f4")]),
    "pandas": PANDAS.set_axis([9, 3, 3]),
    "pandas objects": PANDAS.astype(object),
    "pandas categories": PANDAS.astype("category"),
    "pandas nullable": PANDAS.convert_dtypes(),
    "pandas on arrow": PANDAS.convert_dtypes(dtype_backend="pyarrow"),
    "pandas sparse": PANDAS.astype({"score": pd.SparseDtype(float, 0)}),
    "polars": POLARS,
    "polars lazy": POLARS.lazy(),
    "polars categories": POLARS.cast({"a": pl.Categorical, "b": pl.Enum(["cy", "bo", "ann"])}),
    "arrow": ARROW,
    "arrow batch": ARROW.to_batches()[0],
    "decimals": COLUMNS | {"score": pa.array(map(decimal.Decimal, ["1", "0.5", "0"]))},
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frames(kind):
    assert_reads(FRAMES[kind])


ENCODINGS = {
    "string": pa.array,
    "large": lambda names: pa.array(names, pa.large_string()),
    "view": lambda names: pa.array(names, pa.string_view()),
    "binary": lambda names: pa.array(names, pa.binary()),
    "dictionary": lambda names: pa.array(names).dictionary_encode(),
    "wide codes": lambda names: (
        pa.array(names).dictionary_encode().cast(pa.dictionary(pa.uint64(), pa.string()))
    ),
    "viewed dictionary": lambda names: pa.DictionaryArray.from_arrays(
        (coded := pa.array(names).dictionary_encode()).indices,
        coded.dictionary.cast(pa.string_view()),
    ),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_chunks_offsets_and_nulls(monkeypatch, encoding):
    monkeypatch.setattr(table, "BATCH_GAMES", 16)
    games, encode = many(60), ENCODINGS[encoding]
    a, b, score = map(list, zip(*games, strict=True))
    chunks = [encode(["x", *a[:25]])[1:], encode(a)[:0], encode(a)[25:]]
    frame = pa.table({"a": pa.chunked_array(chunks), "b": encode(b), "score": score})
    assert_reads(frame.slice(3, 50), games[3:53])
    holed = frame.set_column(1, "b", encode([*b[:40], None, *b[41:]]))
    with pytest.raises(LogError, match="row 40: empty name"):
        read_games(holed)
    assert_reads(holed, games[:40] + games[41:], errors="skip")


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    ("ids", "dtype"),
    [
        ([5, 0, 3], "i1"),
        ([255, 0, 3], "u1"),
        ([-1, 0, -(2**63)], "i8"),
        ([2**62, 2**62 + 1, 7], "i8"),
        ([2**64 - 1, 2**64 - 2, 2**63], "u8"),
        ([1, 2, 3], "f8"),
    ],
)
def test_ids_are_names(library, ids, dtype):
    array = np.array(ids, dtype)
    frame = library({"a": array, "b": np.roll(array, 1), "score": np.ones(3)})
    assert_reads(frame, [(str(ids[at]), str(ids[at - 1]), 1) for at in range(3)])


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("scores", [[1, None, 0], [1.0, None, 0.0], ["1-0", None, "0-1"]])
def test_a_null_result_is_unplayed(library, scores):
    games = read_games(library(COLUMNS | {"score": scores}))
    assert (rows(games), games.skipped) == (GAMES[::2], {"no result": 1})


@pytest.mark.parametrize("library", LIBRARIES)
def test_times(library):
    zone = datetime.timezone(datetime.timedelta(hours=2))
    for moment, shown in [
        (datetime.date(1960, 3, 4), "1960-03-04T00:00:00"),
        (datetime.datetime(2024, 3, 4, 5), "2024-03-04T05:00:00"),
        (datetime.datetime(2024, 3, 4, 5, tzinfo=zone), "2024-03-04T03:00:00"),
    ]:
        for column in ([moment] * 3, [moment, None, moment]):
            assert times(read_games(library(COLUMNS | {"date": column}))) == [shown] * 3


def test_ids_of_over_64_bits():
    ids = pl.Series([2**70, 2**70 + 1], dtype=pl.Int128)
    games = read_games(pl.DataFrame({"a": ids, "b": ids.reverse(), "score": [1, 0]}))
    assert games.players.tolist() == [str(2**70), str(2**70 + 1)]


def test_pairs_and_scores():
    pairs = np.array([[0, 1], [1, 2]])
    assert_rated_as(Elo().fit(pairs, [1, 0.5]), [("0", "1", 1), ("1", "2", 0.5)])
    with pytest.raises(LogError, match="row 1: NaN"):
        Elo().fit(pairs, np.array([1, np.nan]))
    assert Elo().fit(pairs, np.array([1, np.nan]), errors="skip").n_games_ == 1
    with pytest.raises(LogError, match="no results"):
        Elo().fit(pairs)
