"""Writes the kept files of the current format. Those of a released format must never change."""

import json
import pickle
from pathlib import Path

import fastmelo as fm
from fastmelo.models.storage.migrations import FORMAT_VERSION

MODELS = {
    "elo": fm.Elo(advantage=30),
    "league": fm.Elo("fide", "log", period="day", season_regression=0.25),
    "classic": fm.ClassicMElo(2, momentum=0.3, c_init="spectral"),
    "glicko2": fm.Glicko2(period="day"),
    "melo": fm.MElo(),
    "bradley-terry": fm.BradleyTerry(),
    "batch-melo": fm.BatchMElo(1),
    "whole-history": fm.WholeHistory(),
    "noisy": fm.NoisyElo(by_level=True),
}


def main():
    folder = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    folder.mkdir(exist_ok=True)
    log = fm.datasets.league(130, 8, advantage=30, rating_noise=80).to_frame()
    log = log.assign(season=log.index // 50, time=log.time.dt.floor("D"))
    log = log.assign(margin=log.index % 4, context=log.index % 3)
    log.to_csv(folder / "log.csv", index=False)
    expected = {}
    for name, model in MODELS.items():
        model.fit(log[:80]).save(folder / f"{name}.npz")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, 4))
        values = expected[name] = {"predict": model.predict(log[:10]).tolist()}
        if hasattr(model, "partial_fit"):
            values["log_loss"] = model.fit(log).log_loss_
        if hasattr(model, "ratings_"):
            values["ratings"] = model.ratings_.tolist()
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
