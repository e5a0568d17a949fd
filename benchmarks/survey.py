"""Every model, analysis and route on awkward logs, to find the worst gap.

python -m benchmarks.survey 1000 1000000 10000000
"""

import itertools
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

import fastmelo as fm
from benchmarks import workloads

SLOW_LIMIT = 1_000_000  # games, for work that takes many passes or is done in Python


def run_afresh(line, folder):
    (folder / "copy.parquet").unlink(missing_ok=True)  # convert replaces no file
    subprocess.run(line, cwd=folder, capture_output=True, check=True)


def routes(table, folder):
    """The same games, with a few very active players, by each way in."""
    frame, size = table.to_pandas(), len(table)
    ids = fm.read_games(table)
    pairs = np.column_stack((ids.a, ids.b)).astype(np.int64)
    yield "integer ids", (pairs, ids.score)
    yield "sparse 64-bit ids", (pairs * 1_000_000_000_039, ids.score)
    yield "NumPy strings", (ids.players.astype(str)[pairs], ids.score)
    yield "NumPy objects", (ids.players[pairs], ids.score)
    yield "pandas", (frame,)
    yield "pandas categories", (frame.astype({"a": "category", "b": "category"}),)
    yield "polars", (polars := pl.from_arrow(table),)
    long_names = polars.with_columns(
        ("org/a-family-of-language-models/checkpoint-" + pl.col(s)).alias(s) for s in "ab"
    )
    writers = {
        "log.csv": polars.write_csv,
        "long names.csv": long_names.write_csv,
        "40 columns.csv": polars.with_columns(
            pl.lit(i).alias(f"c{i}") for i in range(36)
        ).write_csv,
        "newest first.csv": polars.reverse().write_csv,
        "log.csv.gz": lambda path: polars.write_csv(path, compression="gzip"),
        "log.parquet": lambda path: pyarrow.parquet.write_table(table, path),
        "log.arrow": lambda path: pyarrow.feather.write_feather(table, path),
        "log.jsonl": polars.write_ndjson,
    }
    if size <= SLOW_LIMIT:
        writers["log.json"] = polars.write_json
    for name, write in writers.items():
        write(folder / name)
        yield name, (folder / name,)
        if name != "log.csv":
            (folder / name).unlink()


def contest_tasks(size, folder):
    """As many rows as there are games elsewhere, one for each player of a 5v5 game."""
    log = fm.datasets.contests(size // 10, max(size // 200, 20))
    frame, path = log.to_frame(), folder / "teams.csv"
    pl.from_pandas(frame).write_csv(path)
    for name, source in {"Contests": log, "pandas": frame, "CSV": path}.items():
        yield f"MElo, rows of 5v5 from {name}", lambda source=source: fm.MElo().fit(source)
    line = [sys.executable, "-m", "fastmelo", "rate", path]
    yield "fastmelo rate, rows of 5v5", lambda: run_afresh(line, folder)


def table_tasks(games, folder):
    """What is asked of a finished log."""
    size, rng, curves = len(games), np.random.default_rng(0), fm.WholeHistory(15).fit(games)
    yield "WholeHistory.peaks", curves.peaks
    yield "WholeHistory.leaderboard(at=)", lambda: curves.leaderboard(at=games.time[size // 2])
    yield "WholeHistory.predict", lambda: curves.predict(games)
    arena = fm.datasets.league(size, 150).to_frame()
    arena = arena.assign(length=rng.normal(size=size), prompt=np.arange(size) // 7)
    arena = arena.assign(context=rng.integers(6, size=size), margin=rng.geometric(0.4, size))
    pl.from_pandas(arena).write_csv(path := folder / "arena.csv")
    options = {"covariates": ["length"], "group": "prompt"}
    for name, log in {"pandas": arena, "CSV": path}.items():
        yield f"Arena from {name}: BradleyTerry", lambda log=log: fm.BradleyTerry().fit(log)
        fit = partial(fm.BradleyTerry().fit, log, **options)
        yield f"Arena from {name}: with a covariate and groups", fit
        yield f"Arena from {name}: MElo, margins and contexts", partial(fm.MElo().fit, log)
    yield "Arena: WholeHistory()", lambda: fm.WholeHistory().fit(arena)
    yield "Arena: BatchMElo", lambda: fm.BatchMElo().fit(arena)
    yield "Arena: head_to_head", lambda: fm.head_to_head(arena)
    yield "Arena: leaderboards", lambda: fm.leaderboards(fm.BradleyTerry(), arena)
    line = [sys.executable, "-m", "fastmelo", "compare", path]
    yield "Arena: fastmelo compare", lambda: run_afresh(line, folder)
    model = fm.MElo().fit(arena)
    yield "Arena: pairings", lambda: fm.pairings(model, goal="information")
    yield "Arena: nash_average", lambda: fm.nash_average(model)
    yield "Arena: balance of 20", lambda: fm.balance(model, model.players_[:20])
    fixtures = list(itertools.permutations(model.players_[:20], 2))
    yield "Arena: forecast of 380 games", lambda: fm.forecast(model, fixtures)


def tasks(size, folder):
    games = fm.datasets.league(size, max(size // 20, 20), activity=2.5, rating_noise=100)
    for name, arguments in routes(workloads.as_table(games), folder):
        yield f"Elo from {name}", lambda arguments=arguments: fm.Elo().fit(*arguments)
    path, fitted = folder / "log.csv", fm.MElo().fit(games)
    sequential = [
        fm.Elo("fide", period="month"),
        fm.ClassicMElo(),
        fm.Glicko2(period="week"),
        fm.MElo(),
    ]
    for model in [
        *sequential,
        fm.BradleyTerry(),
        fm.WholeHistory(15),
        *[fm.BatchMElo()] * (size < SLOW_LIMIT),
    ]:
        yield f"{model!r} from CSV", lambda model=model: model.fit(path)
    yield "NoisyElo", lambda: fm.NoisyElo().fit(games)
    yield "calibration", lambda: fm.calibration(games)
    yield "MElo.leaderboard", fitted.leaderboard
    yield "MElo.predict", lambda: fitted.predict(games)
    yield "MElo.fit_predict", lambda: fm.MElo().fit_predict(games)
    yield "MElo.fit_transform", lambda: fm.MElo().fit_transform(games)
    yield "MElo.history", lambda: fitted.history(games, players=games.players[:3])
    yield "MElo.predict_outcomes", lambda: fitted.predict_outcomes(games)
    yield "MElo.fit_predict_outcomes", lambda: fm.MElo().fit_predict_outcomes(games)
    yield from contest_tasks(size, folder)
    yield from table_tasks(games, folder)
    yield "evaluate Elo and MElo", lambda: fm.evaluate([fm.Elo(), fm.MElo()], games)
    yield "tune Elo", lambda: fm.tune(fm.Elo(), games)
    yield "bootstrap Elo, 10 resamples", lambda: fm.bootstrap(fm.Elo(), games, 10)
    tables = (["rate", "--out", f"table.{kind}"] for kind in ("csv", "md", "html"))
    for command in (["rate"], *tables, ["convert", "--out", "copy.parquet"]):
        line = [sys.executable, "-m", "fastmelo", *command, path]
        yield (
            f"fastmelo {' '.join(command)}",
            lambda line=line: run_afresh(line, folder),
        )


def main(sizes):
    warnings.simplefilter("ignore", fm.errors.LogWarning)
    pa.array([0])  # pyarrow imports pandas on first use
    seconds = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            for name, work in tasks(size, Path(folder)):
                for _ in range(1 + (size < SLOW_LIMIT)):  # the first may be mostly imports
                    started = time.perf_counter()
                    work()
                seconds.setdefault(name, {})[size] = time.perf_counter() - started
    print(
        "| Seconds |",
        " | ".join(f"{size:,} games" for size in sizes),
        "|\n|---|" + "--:|" * len(sizes),
    )
    for name, row in seconds.items():
        print(f"| {name} |", " | ".join(f"{row[s]:.2g}" if s in row else "" for s in sizes), "|")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1000, 1_000_000])
