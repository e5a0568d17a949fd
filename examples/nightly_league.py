"""A league that is rated every night from one growing file.

From a shell, the same job is: fastmelo rate results.csv --resume league.npz --save league.npz
"""

import tempfile
from pathlib import Path

import fastmelo as fm


def new_model():
    return fm.Elo(k_factor="fide", advantage=50, period="week")


def nightly(results: Path, saved: Path):
    model = fm.load(saved) if saved.exists() else new_model()
    model.partial_fit(results, overlap="skip").save(saved)
    print(f"{model.n_games_} games; {model.skipped_.get('already rated', 0)} were rated before")
    return model


def main():
    season = fm.datasets.league(900, 16, advantage=50).to_frame()
    season["time"] = season["time"].dt.date
    with tempfile.TemporaryDirectory() as folder:
        results, saved = Path(folder, "results.csv"), Path(folder, "league.npz")
        for played in (300, 310, 310, 650, 900):  # some nights fall in the middle of a day's games
            season[:played].to_csv(results, index=False)
            model = nightly(results, saved)
    print(model.leaderboard().head().round({"rating": 0}).to_string(index=False))
    same = model.leaderboard().equals(new_model().fit(season).leaderboard())
    print("the same as rating the whole season at once:", same)


if __name__ == "__main__":
    main()
