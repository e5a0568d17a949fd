"""Datasets, nested columns, streams that can be read once, and a pipeline's target."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import fastmelo as fm
from fastmelo.errors import LogError
from tests.io.logs import GAMES, assert_reads, rows, times

FRAME = pd.DataFrame(GAMES, columns=["a", "b", "score"])
NESTED = [{"white": {"name": a}, "black": {"name": b}, "result": s} for a, b, s in GAMES]


def test_a_partitioned_folder(tmp_path):
    table = pa.table(FRAME.assign(season=[9, 10, 10]))
    pq.write_to_dataset(table, tmp_path, partition_cols=["season"])
    (tmp_path / "_unfinished.parquet").write_bytes(b"PAR1")
    assert_reads(tmp_path)
    assert fm.read_games(tmp_path).season.tolist() == ["9", "10", "10"]
    assert_reads(tmp_path, GAMES[1:], where={"season": 10})
    assert_reads(ds.dataset(tmp_path, partitioning="hive"), GAMES[:1], where={"season": 9})


def test_nested_columns(tmp_path):
    pq.write_table(table := pa.Table.from_pylist(NESTED), path := tmp_path / "games.parquet")
    arrow_backed = table.to_pandas(types_mapper=pd.ArrowDtype)
    for source in (path, table, pl.DataFrame(NESTED), pd.DataFrame(NESTED), arrow_backed):
        assert_reads(source)
        assert_reads(source, GAMES[1:2], where={"white.name": "bo"})


def test_periods_and_old_timestamps(tmp_path):
    frame = FRAME.assign(month=pd.period_range("2024-01", periods=3, freq="M"))
    frame.to_parquet(path := tmp_path / "games.parquet")
    for source in (frame, path):
        assert times(fm.read_games(source))[1] == "2024-02-01T00:00:00"
    old = pa.table(FRAME).append_column("date", pa.array(np.full(3, "1620-05-01", "M8[us]")))
    pq.write_table(old, path, use_deprecated_int96_timestamps=True)
    assert times(fm.read_games(path))[0] == "1620-05-01T00:00:00"


@pytest.fixture(params=["arrow", "cursor", "chunks", "batches"])
def once(request):
    with closing(sqlite3.connect(":memory:")) as database:
        pd.concat([FRAME] * 20).to_sql("games", database, index=False)
        table, query = pa.table(pd.concat([FRAME] * 20, ignore_index=True)), "select * from games"
        yield {
            "arrow": table.to_reader,
            "cursor": lambda: database.execute(query),
            "chunks": lambda: pd.read_sql(query, database, chunksize=7),
            "batches": lambda: iter(table.to_batches(7)),
        }[request.param]


def test_a_stream_works_in_every_method(once):
    uses = [
        lambda log: fm.Elo().fit(log).ratings_,
        lambda log: fm.Elo().partial_fit(log).ratings_,
        lambda log: fm.Elo().fit_predict(log),
        lambda log: fm.Elo().fit_transform(log),
        lambda log: fm.Elo().fit(FRAME).predict(log),
        lambda log: fm.Elo().fit(FRAME).transform(log),
        lambda log: fm.Elo().fit(FRAME).score(log),
        lambda log: fm.BradleyTerry().fit(log).ratings_,
        lambda log: fm.evaluate([fm.Elo()], log)["log_loss"],
        lambda log: fm.sweep(fm.Elo(), {"k_factor": [9, 99]}, log)["log_loss"],
        lambda log: fm.bootstrap(fm.Elo(), log, 5, random_state=0)["lower"],
        lambda log: fm.calibration(log, np.linspace(0.1, 0.9, 60))["observed"],
    ]
    for use in uses:
        np.testing.assert_array_equal(use(once()), use(GAMES * 20))


def test_a_column_that_the_model_does_not_use_is_harmless():
    frame = pd.concat([FRAME] * 9).assign(margin=[1, 2, "3 pens"] * 9)
    assert fm.Elo().fit(frame).score(frame) < 0
    assert len(fm.sweep(fm.Elo(), {"k_factor": [9, 99]}, frame)) == 2
    assert len(fm.evaluate([fm.Elo(), fm.BradleyTerry()], frame)) == 2
    np.testing.assert_array_equal(fm.read_games(frame).margin[:3], [1, 2, np.nan])
    with pytest.raises(LogError, match="unreadable margin"):
        fm.read_games(frame, margin="margin")


def test_columns_of_any_type_may_stand_beside_the_games():
    odd = {"list": [[1], [2], []], "bytes": [b"\xff"] * 3, "null": [None] * 3, "empty": [{}] * 3}
    wide = FRAME.assign(**odd, span=pd.to_timedelta([1, 2, 3]), any=[object(), 1j, {1}], z=1j)
    narrow = FRAME.to_dict("list") | {"list": odd["list"], "null": odd["null"]}
    for source in (
        wide,
        pl.DataFrame(narrow),
        pa.table(narrow),
        narrow | {"title": "club", "n": [1]},
    ):
        assert_reads(source)


def test_an_option_keeps_the_other_fields_of_games():
    games = fm.Games(*zip(*GAMES, strict=True), time=[3, 2, 1], group=list("ppq"), weight=2)
    again = fm.read_games(games, time=False)
    assert (again.time, again.group.tolist(), again.weight[0]) == (None, list("ppq"), 2)
    assert rows(again) == GAMES


@pytest.mark.parametrize(
    "convert", [lambda frame: frame, fm.read_games, lambda f: f.to_dict("records")]
)
def test_a_target_is_not_the_result(convert):
    table = convert(FRAME.rename(columns={"a": "home", "b": "away"}))
    target, own = np.array([0, 1, 1]), fm.Elo().fit_transform(GAMES).to_numpy()
    np.testing.assert_array_equal(fm.Elo().fit_transform(table, target), own)
    right = fm.Elo().fit(GAMES).ratings_.tolist()
    assert fm.Elo().fit(table, target, score="score").ratings_.tolist() == right
    assert fm.Elo().fit(table, FRAME.score).ratings_.tolist() == right
    with pytest.raises(LogError, match="y contradicts"):
        fm.Elo().fit(table, target, errors="skip")


@pytest.mark.parametrize("feature", ["streak", "games"])
def test_a_target_is_the_result_of_a_table_that_has_none(feature):
    fixtures = FRAME[["a", "b"]].assign(**{f"{feature}_a": [0, 1, 3], f"{feature}_b": [1, 1, 0]})
    np.testing.assert_array_equal(
        fm.Elo().fit_transform(fixtures, FRAME.score), fm.Elo().fit_transform(GAMES)
    )


def test_a_target_of_points_is_checked_too():
    table = FRAME.rename(columns={"a": "home", "b": "away"})
    assert fm.Elo().fit(table, ["3-1", "2-2", "0-4"]).n_games_ == 3
    with pytest.raises(LogError, match="y contradicts"):
        fm.Elo().fit(table, ["1-3", "2-2", "0-4"])
