"""Rates the same files on each platform, and compares the results.

Usage: python -m portable.ratings record|check FOLDER. `check` needs what `record` wrote.
"""

import sys
from pathlib import Path

import numpy as np

import fastmelo as fm
from tests.io.logs import pgn_of, rows
from tests.logs import SEQUENTIAL, rich_frame

BATCH = [fm.BradleyTerry(), fm.BatchMElo(k=1), fm.WholeHistory()]
BLAS_TOLERANCE = 1e-6  # rating points


def write_logs(folder: Path) -> None:
    rich_frame(80_000, 2000).to_csv(folder / "large.csv", index=False)
    rich_frame(2000, 20).to_csv(folder / "small.csv", index=False)
    games = rows(fm.datasets.league(5000, 200))
    (folder / "games.pgn").write_text(pgn_of(games, moves="1. e4 { [%clk 0:05:00] } e5"))
    races = fm.datasets.contests(1000, 100, sides=6, team_size=2)
    races.to_frame().to_csv(folder / "races.csv", index=False)


def tolerance_for(model) -> float:
    """BLAS rounds differently on each platform; our own kernels must not."""
    uses_blas = model in BATCH or getattr(model, "c_init", None) == "spectral"
    return BLAS_TOLERANCE if uses_blas else 0


def results(folder: Path) -> dict[str, tuple[np.ndarray, float]]:
    """Each fit's ratings, and how far from them another platform's may be."""
    fits = [(model, log) for model in SEQUENTIAL for log in ("large.csv", "small.csv")]
    fits += [(model, log) for model in (fm.Elo(), fm.MElo()) for log in ("games.pgn", "races.csv")]
    fits += [(model, "small.csv") for model in BATCH]
    return {
        f"{model!r} on {log}": (model.fit(folder / log).ratings_.copy(), tolerance_for(model))
        for model, log in fits
    }


def record(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    write_logs(folder)
    np.savez(folder / "native.npz", *(ratings for ratings, _ in results(folder).values()))
    return 0


def check(folder: Path) -> int:
    found, same, failed = results(folder), 0, False
    with np.load(folder / "native.npz") as native:
        for (name, (ours, tolerance)), theirs in zip(found.items(), native.values(), strict=True):
            if ours.tobytes() == theirs.tobytes():
                same += 1
                continue
            gap = np.abs(ours - theirs).max()
            failed |= not gap < tolerance
            print(f"{name} differs by {gap:.1e} points; {tolerance:g} is allowed")
    print(f"{same} of {len(found)} fits have the native build's bits")
    return int(failed)


if __name__ == "__main__":
    sys.exit({"record": record, "check": check}[sys.argv[1]](Path(sys.argv[2])))
