"""Start-up time and memory, each in a fresh process."""

import subprocess
import sys

import fastmelo as fm
from benchmarks import workloads
from fastmelo.io.write import write_games


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=True
    ).stdout


def test_a_new_process_to_its_first_rating(compare):
    script = "import fastmelo; fastmelo.Elo().fit([('ann', 'bo', 1)]).rating('ann')"
    compare(
        "A new process to its first rating",
        lambda: python("-c", script),
        "`import pandas`",
        lambda: python("-c", "import pandas"),
        2,
    )


def test_a_small_file_from_the_shell(compare, tmp_path):
    write_games([fm.datasets.league(1000, 50)._batch], path := tmp_path / "log.csv")
    compare(
        "`fastmelo rate`, 1,000 games",
        lambda: python("-m", "fastmelo", "rate", path),
        "`import pandas`",
        lambda: python("-c", "import pandas"),
        1,
    )


def test_peak_memory(record):
    script = f"import fastmelo; fastmelo.Elo().fit(r'{workloads.csv()}'); {workloads.PRINT_PEAK_MB}"
    record("Peak memory, CSV", float(python("-c", script)), "the limit", 300, 1, "MB")


def test_memory_for_each_player(record):
    script = f"""
import fastmelo, tracemalloc
fastmelo.MElo().fit([("x", "y")], [1])
tracemalloc.start()
model = fastmelo.MElo().fit(r'{workloads.csv()}')
model.rating(model._ranking(top=1)["player"][0])  # builds the index of names
print(tracemalloc.get_traced_memory()[0] / model.n_players_)
"""
    record("`MElo`, memory a player", float(python("-c", script)), "the limit", 300, 1, "B")


def test_a_forecast_s_memory(record):
    script = f"""
import fastmelo, itertools
model = fastmelo.MElo().fit(fastmelo.datasets.league(2000, 20))
fastmelo.forecast(model, list(itertools.permutations(model.players_, 2)), n_simulations=100_000)
{workloads.PRINT_PEAK_MB}
"""
    record("Peak memory, `forecast`", float(python("-c", script)), "the limit", 300, 1, "MB")
