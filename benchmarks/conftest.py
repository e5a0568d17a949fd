"""Each benchmark times fastmelo beside its baseline, and the run ends with one table of ratios."""

import json
import platform
import time
from pathlib import Path
from statistics import median

import pytest

from benchmarks import workloads
from fastmelo._core import cpu
from fastmelo.parallel import core_count

ROUNDS = 5 if workloads.FULL else 1
ROWS = []


def pytest_addoption(parser):
    parser.addoption(
        "--ratios", type=Path, default="build/ratios.json", help="where to keep the table"
    )


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@pytest.fixture
def record():
    """Adds a row to the table. A ratio is the baseline's figure over ours: higher is better."""

    def add(work, ours, beside, theirs, target=None, unit="s"):
        row = {"work": work, "ours": ours, "beside": beside, "theirs": theirs, "unit": unit}
        ROWS.append(row | {"ratio": theirs / ours, "target": target})

    return add


@pytest.fixture
def compare(benchmark, record):
    """Takes the median of the rounds on each side, the sides taking turns.

    A baseline that is too slow to run whole is given a `share` of the work, and its time scaled.
    """

    def run(work, ours, beside, theirs, target=None, share=1):
        theirs(), ours()  # compiles, imports and fills the page cache
        times = []
        benchmark.pedantic(ours, setup=lambda: times.append(seconds_of(theirs)), rounds=ROUNDS)
        record(work, benchmark.stats["median"], beside, median(times) / share, target)

    return run


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section(f"ratios at {workloads.GAMES:,} games (targets are for 10,000,000)")
    terminalreporter.line(
        "| Work | fastmelo | Beside | Theirs | Ratio | Target |\n|---|--:|---|--:|--:|--:|"
    )
    for row in ROWS:
        ours, theirs = (f"{row[side]:.3g} {row['unit']}" for side in ("ours", "theirs"))
        target = f"{row['target']:.3g}x" if row["target"] else ""
        cells = row["work"], ours, row["beside"], theirs, f"{row['ratio']:.2f}x", target
        terminalreporter.line(f"| {' | '.join(cells)} |")
    machine = {"cpu": platform.machine(), "vectors": cpu.WIDTHS[-1], "cores": core_count()}
    path = config.getoption("ratios")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps({"games": workloads.GAMES, "machine": machine, "rows": ROWS}, indent=1)
    )
