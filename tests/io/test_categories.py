"""Names as categories or as Python objects read as the same names do in any other form."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastmelo as fm
from fastmelo._core.text.column import Text
from fastmelo.errors import LogError

A = ["ann", " bo", "é", None, "BYE", "cy", "al", "ann", "x" * 40, "bo", "cy"] + ["ann"] * 40
B = ["bo", "ann", "ann", "bo", "cy", "e\u0301", "cy", "dee", "bo", "cy", "bo"] + ["cy"] * 40
UNUSED = ["ANN", "nobody"]  # the first would draw a warning about case


def categories_of(names):
    return sorted({*names, *UNUSED} - {None})


def in_chunks(names):
    parts = (names[:2], [], names[2:9], names[9:])
    return pa.chunked_array([pa.array(part, pa.string()).dictionary_encode() for part in parts])


FORMS = {
    "pandas": lambda names: pd.Series(pd.Categorical(names, categories_of(names))),
    "polars": lambda names: pl.Series(UNUSED + names, dtype=pl.Categorical)[2:],
    "enum": lambda names: pl.Series(names, dtype=pl.Enum(categories_of(names))),
    "sliced": lambda names: pa.array(UNUSED + names).dictionary_encode()[2:],
    "null category": lambda names: pa.array(names).dictionary_encode("encode"),
    "own dictionaries": in_chunks,
    "one dictionary": lambda names: pa.chunked_array([names[:5], names[5:]]).dictionary_encode(),
    "strided objects": lambda names: np.array(names[::-1], object)[::-1],
    "pandas objects": lambda names: pd.Series(names, dtype=object),
    "list": list,
}


def log_of(form):
    return {"a": form(A), "b": form(B), "score": np.arange(len(A)) % 3 / 2}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("batch", [4, 100])
def test_any_form_reads_as_strings_do(form, batch, monkeypatch):
    options = {"errors": "skip", "aliases": {"al": "ann"}, "exclude": "dee"}
    expected = fm.read_games(log_of(pa.array), **options)
    monkeypatch.setattr("fastmelo.games.table.BATCH_GAMES", batch)
    games = fm.read_games(log_of(form), **options)
    assert games.to_frame().to_dict("list") == expected.to_frame().to_dict("list")
    assert sorted(games.players) == ["ann", "bo", "cy", "x" * 40, "é"]
    assert games.skipped == {"empty name": 1, "bye": 1, "excluded player": 1}
    with pytest.raises(LogError, match="row 3: empty name"):
        fm.read_games(log_of(form))


@pytest.mark.parametrize("kind", [pl.Categorical, pl.Enum(["x"])])
def test_an_unused_column_of_no_categories_is_harmless(kind):
    frame = pl.DataFrame(
        {"a": ["x"], "b": ["y"], "score": [1], "note": pl.Series([None], dtype=kind)}
    )
    assert len(fm.read_games(frame)) == 1


def test_a_list_may_shrink_while_it_is_spelled():
    values = ["ann", 7, *["bo"] * 100]
    text = Text.of(values, lambda value: values.clear() or str(value))
    assert text.strings()[:3] == ["ann", "7", "None"]
