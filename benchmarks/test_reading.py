"""From a log to Elo ratings: the whole public call."""

import itertools
import shutil
import subprocess

import chess.pgn
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pytest

import fastmelo as fm
from benchmarks import baselines, workloads

ASSEMBLED = "pyarrow + numba"


def rating(source):
    return lambda: fm.Elo().fit(source)


def test_csv(compare):
    path = workloads.csv()

    def assembled():
        return baselines.elo_of_table(pyarrow.csv.read_csv(path))

    baselines.assert_same_ratings(fm.Elo().fit(path), assembled())
    compare("CSV", rating(path), ASSEMBLED, assembled, 5)


def test_messy_csv(compare):
    path = workloads.messy_csv()
    used = pyarrow.csv.ConvertOptions(include_columns=["time", "a", "b", "result"])

    def assembled():
        table = pyarrow.csv.read_csv(path, convert_options=used)
        halves = pc.index_in(table["result"], pa.array(["0-1", "1/2-1/2", "1-0"]))
        return baselines.elo_of_table(table, halves.to_numpy() / 2)

    compare(
        "CSV: quotes, `1-0`, ISO times, ten unused columns", rating(path), ASSEMBLED, assembled, 2
    )


def test_parquet(compare):
    compare(
        "Parquet",
        rating(workloads.parquet()),
        ASSEMBLED,
        lambda: baselines.elo_of_table(workloads.table()),
        2,
    )


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frame(compare, library):
    table = workloads.table()
    frame = table.to_pandas() if library == "pandas" else pl.from_arrow(table)

    def assembled():
        return baselines.elo_of_table(pa.table(frame) if library == "pandas" else frame.to_arrow())

    compare(f"{library} frame of names", rating(frame), ASSEMBLED, assembled, 3)


def test_pgn(compare):
    path, share = workloads.pgn(), 0.05

    def read_headers():
        with path.open() as file:
            for _ in itertools.repeat(None, int(workloads.PGN_GAMES * share)):
                chess.pgn.read_headers(file)

    compare(
        "PGN with clock comments",
        rating(path),
        "python-chess `read_headers`",
        read_headers,
        120,
        share,
    )


@pytest.mark.parametrize(("program", "target"), [("zstd", 1 / 1.2), ("pzstd", 1 / 0.75)])
def test_compressed_pgn(compare, program, target):
    if not (shutil.which(program) and shutil.which("zstd")):
        pytest.skip(f"{program} is not installed")
    path = workloads.pgn_zst() if program == "zstd" else workloads.pgn_pzstd()
    compare(
        f"PGN from {program}",
        rating(path),
        "`zstd -t`",
        lambda: subprocess.run(["zstd", "-tq", path], check=True),
        target,
    )


def test_many_small_files(compare, tmp_path):
    count = 3000 if workloads.FULL else 500
    for number in range(count):
        row = f"2025-01-01,p{number % 97},q{number % 89},1"
        (tmp_path / f"{number:04}.csv").write_text(f"date,a,b,score\n{row}\n")
    files = sorted(tmp_path.iterdir())
    compare(
        f"{count:,} files of one game",
        lambda: fm.Elo().fit(files),
        f"ten times {count // 10} files",
        lambda: fm.Elo().fit(files[: count // 10]),
        1,
        0.1,
    )
