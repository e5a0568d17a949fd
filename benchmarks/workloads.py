"""The logs that are timed, generated once and kept in a cache folder."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

import fastmelo as fm
from fastmelo.io.bytes.archives import PZSTD_HEADER

FULL = os.environ.get("FASTMELO_BENCH") == "full"
GAMES = 10_000_000 if FULL else 500_000
PLAYERS = GAMES // 20
PGN_GAMES = GAMES // 25
# Of JSON. Its baselines are slow for a quick run, and the API's records are ten times as long.
LINES_GAMES = GAMES if FULL else GAMES // 2
API_GAMES = LINES_GAMES // 10
ARRAY_GAMES = LINES_GAMES // 5  # a document is held whole
FOLDER = Path(tempfile.gettempdir()) / f"fastmelo-bench-{os.getuid()}-{GAMES}"
SHARED = Path(__file__).parents[2] / "shared" / "data"
# Linux only. Unlike ru_maxrss, this does not inherit the peak of the parent process.
PRINT_PEAK_MB = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1e3)"


def cached(name):
    """Makes `write(path)` into a function that returns the path, writing it the first time."""

    def decorate(write):
        def path():
            target = FOLDER / name
            if not target.exists():
                FOLDER.mkdir(exist_ok=True)
                write(draft := FOLDER / f"draft-{name}")
                draft.rename(target)
            return target

        return path

    return decorate


def as_table(games):
    names = pa.array(games.players.tolist(), pa.string())
    seconds = games.time.astype("datetime64[s]").astype(np.int64)
    columns = {"time": seconds, "a": names.take(games.a), "b": names.take(games.b)}
    return pa.table(columns | {"score": games.score})


def write_plain_csv(table, path, quoting="none"):
    with path.open("wb") as file:
        file.write(",".join(table.column_names).encode() + b"\n")
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
        pyarrow.csv.write_csv(table, file, options)


@cached("games.parquet")
def parquet(path):
    pyarrow.parquet.write_table(as_table(fm.datasets.league(GAMES, PLAYERS)), path)


def table():
    return pyarrow.parquet.read_table(parquet())


@cache
def games():
    return fm.read_games(parquet())


@cached("games.csv")
def csv(path):
    write_plain_csv(table(), path)


@cached("messy.csv")
def messy_csv(path):
    """Quoted names, chess results, ISO timestamps and ten unused columns."""
    clean, rng = table(), np.random.default_rng(0)
    results = pa.array(["0-1", "1/2-1/2", "1-0"])
    columns = {
        "time": clean["time"].cast(pa.timestamp("s")),
        "a": clean["a"],
        "b": clean["b"],
        "result": results.take(pc.multiply(clean["score"], 2).cast(pa.int8())),
    }
    for index in range(5):
        columns[f"count{index}"] = rng.integers(3000, size=GAMES)
        columns[f"note{index}"] = pa.array(["blitz", "rapid, rated", "B20"]).take(
            rng.integers(3, size=GAMES)
        )
    write_plain_csv(pa.table(columns), path, "needed")


@cached("rated.csv")
def rated_csv(path):
    games = fm.datasets.league(GAMES, PLAYERS, spread=290, rating_noise=110)
    stated = as_table(games).append_column("rating_a", [games.rating_a])
    write_plain_csv(stated.append_column("rating_b", [games.rating_b]), path)


@cache
def integer_games(players, games=GAMES):
    """Pairs of ids and scores. Ids are in no order of activity or first appearance."""
    league = fm.datasets.league(games, players)
    ids = np.random.default_rng(0).permutation(len(league.players))
    return np.column_stack((ids[league.a], ids[league.b])), np.array(league.score)


@cached("games.pgn")
def pgn(path):
    """Lichess's tags, and moves with clock comments: about 2.3 kB a game."""
    games = fm.datasets.league(PGN_GAMES, PGN_GAMES // 4, rating_noise=50)
    rng = np.random.default_rng(0)
    moves = [
        piece + file + rank for piece in ("", "N", "B", "Rx") for file in "cdef" for rank in "3456"
    ]
    results = {0: "0-1", 0.5: "1/2-1/2", 1: "1-0"}
    rows = games.to_frame().itertuples()
    with path.open("w") as file:
        for game in rows:
            plies = rng.integers(20, 115)
            clocks = np.maximum(300 - np.cumsum(rng.integers(0, 5, plies)), 0).tolist()
            played = zip(rng.integers(len(moves), size=plies).tolist(), clocks, strict=True)
            text = " ".join(
                f"{ply // 2 + 1}{'...' if ply % 2 else '.'} {moves[move]}"
                f" {{ [%clk 0:{left // 60:02}:{left % 60:02}] }}"
                for ply, (move, left) in enumerate(played)
            )
            tags = {
                "Event": "Rated Blitz game",
                "Site": f"https://example.org/{rng.integers(16**8):08x}",
                "Date": f"{game.time:%Y.%m.%d}",
                "Round": "-",
                "White": game.a,
                "Black": game.b,
                "Result": results[game.score],
                "UTCDate": f"{game.time:%Y.%m.%d}",
                "UTCTime": f"{game.time:%H:%M:%S}",
                "WhiteElo": int(game.rating_a),
                "BlackElo": int(game.rating_b),
                "WhiteRatingDiff": "+6",
                "BlackRatingDiff": "-6",
                "ECO": f"B{plies % 100:02}",
                "Opening": "Sicilian Defense: Closed",
                "TimeControl": "300+0",
                "Termination": "Normal",
            }
            file.writelines(f'[{name} "{value}"]\n' for name, value in tags.items())
            file.write(f"\n{text} {tags['Result']}\n\n")


@cached("games.pgn.zst")
def pgn_zst(path):
    subprocess.run(["zstd", "-q", "-f", "-o", path, pgn()], check=True)


@cached("frames.pgn.zst")
def pgn_pzstd(path):
    subprocess.run(["pzstd", "-q", "-f", "-o", path, pgn()], check=True)
    assert path.read_bytes().startswith(PZSTD_HEADER)


@cached("games.jsonl")
def json_lines(path):
    pl.read_parquet(parquet(), n_rows=LINES_GAMES).write_ndjson(path)


@cached("games.json")
def json_array(path):
    pl.read_parquet(parquet(), n_rows=ARRAY_GAMES).write_json(path)


@cached("api.ndjson")
def lichess_json_lines(path):
    """The fields of Lichess's API, with moves: about 700 bytes a game. A draw has no winner."""
    games = fm.datasets.league(API_GAMES, API_GAMES // 20, rating_noise=50)
    rng = np.random.default_rng(0)
    squares = [
        piece + file + rank for piece in ("", "N", "Bx") for file in "cdef" for rank in "345"
    ]
    moves = [" ".join(rng.choice(squares, plies)) for plies in rng.integers(20, 150, 1000)]
    rows = pl.from_arrow(as_table(games)).with_columns(
        rating_a=games.rating_a.astype(int), rating_b=games.rating_b.astype(int)
    )

    def drawn_from(choices):
        return pl.Series(choices).gather(rng.integers(len(choices), size=len(rows)))

    def player(side):
        user = pl.struct(name=pl.col(side), id=pl.col(side).str.to_lowercase())
        return pl.struct(user=user, rating=f"rating_{side}", ratingDiff=drawn_from(range(-9, 10)))

    score, started = pl.col("score"), pl.col("time") * 1000
    records = rows.select(
        id=pl.Series(rng.integers(10**7, 10**8, len(rows))).cast(pl.String),
        rated=True,
        variant=pl.lit("standard"),
        speed=pl.lit("blitz"),
        perf=pl.lit("blitz"),
        createdAt=started,
        lastMoveAt=started + drawn_from(range(60_000, 600_000, 997)),
        status=pl.when(score == 0.5)
        .then(pl.lit("draw"))
        .otherwise(drawn_from(["mate", "resign", "outoftime"])),
        players=pl.struct(white=player("a"), black=player("b")),
        winner=score.replace_strict({1.0: "white", 0.0: "black"}, default=None),
        moves=drawn_from(moves),
        clock=pl.struct(initial=300, increment=drawn_from([0, 2, 3]), totalTime=380),
    )
    with path.open("w") as file:
        for some in records.iter_slices():
            file.write(some.write_ndjson().replace('"winner":null,', ""))
