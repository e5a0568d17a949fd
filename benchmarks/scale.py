"""Time and peak memory on a very large CSV: python -m benchmarks.scale GAMES PLAYERS"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.workloads import PRINT_PEAK_MB
from fastmelo.datasets import League
from fastmelo.io.write import write_games

SCRIPT = f"""
import sys, time, fastmelo
model, started = getattr(fastmelo, sys.argv[1])(), time.perf_counter()
model.fit(sys.argv[2])
seconds = time.perf_counter() - started
print(f"{{model}}: {{model.n_players_:,}} players, {{seconds:.1f}} s, peak MB", end=" ")
{PRINT_PEAK_MB}
"""


def main(games, players):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.csv")
        write_games(League(games, players).batches(), path)
        print(f"{games:,} games, {path.stat().st_size / 1e9:.1f} GB", flush=True)
        for model in ("Elo", "MElo"):
            subprocess.run([sys.executable, "-c", SCRIPT, model, path], check=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
