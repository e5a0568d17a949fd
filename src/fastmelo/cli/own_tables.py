"""Telling a table that fastmelo wrote from any other file, which may be a log."""

import csv
import io
import math
import re
from contextlib import suppress
from itertools import islice, product
from pathlib import Path
from typing import Any

from fastmelo.report import SIGNATURE

_HEAD = 1 << 20  # bytes, which hold the first rows of our widest table
_ROWS = 3  # enough to see the pattern of a matrix
_ROUNDING = 1e-9  # in a sum of chances
# Whole headers, since a log may begin as one of ours does, and go on to its results.
_HEADERS = "|".join(
    (
        r"(context,)?(rank,)?player,rating(,deviation)?,games,wins,draws,losses"
        r"(,(context_games|last_played|rank|rank_lower|rank_upper|status|group))*",
        r"player,(time|game),rating,deviation,games,rank,status",  # rate --peaks
        r"player,opponent,difference,deviation,superiority,games,wins,draws,losses",  # compare
        r"a,b,expected(,win,draw,loss)?",  # predict
        r"player,points,expected_points,lower,upper(,\d+)+",  # forecast
        r"start,stop,(\w+,)*noisy_elo(,\w+)*",  # calibrate
        r"model,(\w+,)*log_loss_diff(,\w+)*",  # evaluate
    )
)


def is_own_table(path: Path) -> bool:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        if suffix == ".html":
            return file.read(_HEAD).startswith(f"<!doctype html>\n{SIGNATURE}".encode())
        if suffix == ".md":  # and nobody has since written around the table
            signed = file.readline(_HEAD).rstrip() == SIGNATURE.encode()
            return signed and all(line.startswith(b"|") or line.isspace() for line in file)
        head = file.read(_HEAD).decode(errors="replace")
    if head.strip() == "[]":  # JSON with no rows
        return True
    with suppress(ValueError, TypeError, IndexError, OSError, csv.Error):  # then it is not ours
        columns, *rows = _first_rows(path, head)
        header = ",".join(columns)
        if re.fullmatch(_HEADERS, header) or _is_trials(columns):
            return True
        # These two have no telling header. Ours quotes every name, and its first heading never.
        if re.match(r'\[|PAR1|_*player,.*\n"', head) and re.fullmatch("_*player", columns[0]):
            chances = [[math.nan if v in ("", None) else float(v) for v in row[1:]] for row in rows]
            names = [row[0] for row in rows]
            return _is_knockout(columns[1:], chances) or _is_square(columns[1:], names, chances)
    return False


def _first_rows(path: Path, head: str) -> list[list[Any]]:
    """The header first."""
    if head.startswith("PAR1"):
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(path) as file:
            first = [
                row for batch in islice(file.iter_batches(_ROWS), 1) for row in batch.to_pylist()
            ]
            return [file.schema_arrow.names, *(list(row.values()) for row in first)]
    if head.startswith("[{"):
        import json

        first, at = [], 0
        while len(first) < _ROWS and head[at : at + 2] in ("[{", ",{"):
            row, at = json.JSONDecoder().raw_decode(head, at + 1)
            first.append(row)
        return [list(first[0]), *(list(row.values()) for row in first)]
    return list(islice(csv.reader(io.StringIO(head, newline="")), 1 + _ROWS))


def _is_trials(columns: list[str]) -> bool:
    """The settings that `tune` tried, and their losses."""
    if "log_loss" not in columns:
        return False
    import fastmelo
    from fastmelo.catalogue import MODELS

    settings = {name for model in MODELS for name in getattr(fastmelo, model)().get_params()}
    return all(name in settings or name.endswith("log_loss") for name in columns)


def _is_knockout(places: list[str], chances: list[list[float]]) -> bool:
    rounds = ["1", *(str(2**k + 1) for k in range(len(places) - 1))]
    whole = (abs(sum(row) - 1) < _ROUNDING for row in chances)
    return places == rounds and bool(chances) and all(whole)


def _is_square(columns: list[str], names: list[Any], chances: list[list[float]]) -> bool:
    """The chances of `compare --matrix`, whose columns are named as its rows are."""
    across, down = (re.sub("['\"]", "", ",".join(labels)) for labels in (columns, names))
    pairs = product(range(len(names)), repeat=2)
    return (
        bool(names)
        and across.startswith(down)
        and all(chances[at][at] == 0.5 for at in range(len(names)))
        and not any(abs(chances[a][b] + chances[b][a] - 1) > _ROUNDING for a, b in pairs)
    )
