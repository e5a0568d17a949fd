"""From JSON, categorical columns and Python strings to Elo ratings: the whole public call."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pytest

import fastmelo as fm
from benchmarks import baselines, workloads

FLAT = pa.schema({"time": pa.int64(), "a": pa.string(), "b": pa.string(), "score": pa.float64()})
PLAYER = pa.struct({"user": pa.struct({"name": pa.string()})})
NESTED = pa.schema(
    {
        "createdAt": pa.int64(),
        "status": pa.string(),
        "players": pa.struct({"white": PLAYER, "black": PLAYER}),
        "winner": pa.string(),
    }
)


def with_pyarrow(path, fields):
    only = pyarrow.json.ParseOptions(explicit_schema=fields, unexpected_field_behavior="ignore")
    return pyarrow.json.read_json(path, parse_options=only)


def with_polars(path, fields):
    read = pl.read_json if path.suffix == ".json" else pl.read_ndjson
    return read(path, schema=pl.Schema(fields)).to_arrow()


READERS = {"pyarrow": with_pyarrow, "polars": with_polars}


def compare_file(compare, work, path, library, assembled, target):
    def ours():
        return fm.Elo().fit(path)

    baselines.assert_same_ratings(ours(), assembled())
    compare(work, ours, f"{library} + numba", assembled, target)


@pytest.mark.parametrize("library", READERS)
def test_json_lines(compare, library):
    path = workloads.json_lines()

    def assembled():
        return baselines.elo_of_table(READERS[library](path, FLAT))

    compare_file(compare, "JSON Lines", path, library, assembled, 2)


@pytest.mark.parametrize("library", READERS)
def test_nested_json_lines(compare, library):
    path = workloads.lichess_json_lines()

    def assembled():
        table = READERS[library](path, NESTED)
        a, b = (pc.struct_field(table["players"], [s, "user", "name"]) for s in ("white", "black"))
        score = pc.equal(table["winner"], "white").cast(pa.float64()).fill_null(0.5)
        return baselines.elo_of_table(pa.table({"a": a, "b": b, "score": score}))

    compare_file(compare, "JSON Lines from Lichess's API", path, library, assembled, 2)


def test_json_array(compare):
    path = workloads.json_array()

    def assembled():
        return baselines.elo_of_table(with_polars(path, FLAT))

    compare_file(compare, "JSON array", path, "polars", assembled, 1)


table = cache(workloads.table)


def with_names(convert):
    """The log as a dict of columns, its names converted."""
    numbers = {name: table()[name].to_numpy() for name in ("time", "score")}
    return numbers | {side: convert(table()[side]) for side in "ab"}


def polars_enum():
    frame = pl.from_arrow(table())
    names = pl.Enum(pl.concat([frame["a"], frame["b"]]).unique().sort())
    return frame.cast({"a": names, "b": names})


def objects(names):
    """An object for each row, as a parser leaves them: the most that there can be to visit."""
    return np.array(names.to_pylist(), object)


FORMS = {
    "pandas categories": (lambda: table().to_pandas().astype(dict.fromkeys("ab", "category")), 1),
    "polars Categorical": (lambda: pl.from_arrow(table()).cast({pl.String: pl.Categorical}), 1),
    "polars Enum": (polars_enum, 1),
    "Arrow dictionaries": (lambda: pa.table(with_names(pc.dictionary_encode)), 1),
    "NumPy objects": (lambda: with_names(objects), 0.5),
    "pandas objects": (
        lambda: pd.DataFrame(with_names(lambda names: pd.Series(objects(names), dtype=object))),
        0.5,
    ),
    "lists of str": (lambda: with_names(pa.ChunkedArray.to_pylist), 0.5),
}


@pytest.mark.parametrize("form", FORMS)
def test_names(compare, form):
    make, target = FORMS[form]
    source = make()

    def ours():
        return fm.Elo().fit(source)

    def strings():
        return fm.Elo().fit(table())

    assert ours().log_loss_ == strings().log_loss_
    compare(f"Names as {form}", ours, "the same as Arrow strings", strings, target)
