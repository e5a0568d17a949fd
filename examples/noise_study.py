"""David Lazaridis's study of mELO under noise, with replications and the remedies it proposed.

The game is rock-paper-scissors-fire-water with each result flipped with probability κ. The error
is the mean squared gap between predicted and true probabilities over all 25 ordered pairs.
"""

import argparse
import itertools
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm

import fastmelo as fm

NOISES, SIZES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4), (250, 500, 1000, 2000)
CELLS = list(itertools.product(NOISES, SIZES))
ETA1, ETA2 = np.linspace(1, 30, 40), np.linspace(0.05, 0.9, 40)
RATES = {"eta1": [1, 2, 4, 8, 16], "eta2": np.geomspace(0.01, 1, 11)}
# Each is given the one setting of its grid that does best over all cells, knowing the truth.
CLASSIC = {
    "Classic, published (16, 1)": {"eta2": [1]},
    "Classic, default (16, 0.1)": {"eta2": [0.1]},
    "Classic, best rates": RATES,
    "+ spectral start": RATES | {"c_init": ["spectral"]},
    "+ l2": RATES | {"l2": [0.001, 0.003, 0.01, 0.03]},
    "+ momentum": RATES | {"momentum": [0.3, 0.6, 0.9]},
    "+ all three": RATES | {"c_init": ["spectral"], "l2": [0.001, 0.01], "momentum": [0.3, 0.9]},
}
WORST = 0.5  # the error given to a fit that diverged: about that of a confident coin


def games_of(cell, replication):
    noise, size = CELLS[cell]
    return fm.datasets.cyclic_game("rpsfw", size, noise, 1000 * cell + replication)


def truth_of(noise):
    truth = fm.datasets.cyclic_truth("rpsfw", noise).stack()
    return fm.read_games(list(truth.index), score=truth.to_numpy())


def surface_grids(replication):
    """Each pair of rates twice: with a fresh C for every fit, then with one C for all."""
    eta1, eta2 = (np.tile(axis.ravel(), 2) for axis in np.meshgrid(ETA1, ETA2, indexing="ij"))
    seeds = np.append(1 + 1600 * replication + np.arange(1600), np.zeros(1600, int))
    return pd.DataFrame({"eta1": eta1, "eta2": eta2, "random_state": seeds})


def surfaces(logs, truths):
    """Errors by cell, fresh or fixed C, eta1 and eta2; `logs` is by replication and cell."""
    total = np.zeros((len(CELLS), 2 * 1600))
    for replication, cells in enumerate(logs):
        grid = surface_grids(replication)
        for cell, games in enumerate(cells):
            table = fm.sweep(fm.ClassicMElo(k=2), grid, games, test=truths[cell])
            total[cell] += np.nan_to_num(table["error"].to_numpy(), nan=WORST)
    return total.reshape(-1, 2, 40, 40) / len(logs)


def estimators(logs, truths):
    """The error of each estimator in each cell, and the setting that it was given."""
    errors, settings = {}, {}
    for name, grid in CLASSIC.items():
        total = 0
        for seed, cells in enumerate(logs):
            model = fm.ClassicMElo(k=2, random_state=seed)
            tables = [fm.sweep(model, grid, g, test=t) for g, t in zip(cells, truths, strict=True)]
            total += np.array([table["error"].fillna(WORST) for table in tables]) / len(logs)
        best = np.log(total).mean(axis=0).argmin()
        chosen = tables[0].loc[best, list(grid)].items()
        errors[name] = total[:, best]
        settings[name] = ", ".join(f"{k} {v:.3g}" for k, v in chosen if k != "c_init")
    for model in (fm.MElo(), fm.BatchMElo()):
        each = [
            [
                fm.metrics.brier_score(t.score, model.fit(g).predict(t))
                for g, t in zip(cells, truths, strict=True)
            ]
            for cells in logs
        ]
        errors[type(model).__name__], settings[type(model).__name__] = (
            np.mean(each, axis=0),
            "defaults",
        )
    return pd.DataFrame(errors, pd.MultiIndex.from_tuples(CELLS, names=["κ", "n"])), settings


def draw_surfaces(errors, title, path):
    figure, axes = plt.subplots(
        4, 6, figsize=(16, 10), sharex=True, sharey=True, layout="constrained"
    )
    for (noise, size), surface, ax in zip(CELLS, errors, axes.T.ravel(), strict=True):
        image = ax.pcolormesh(ETA1, ETA2, surface.T, norm=LogNorm(1e-4, WORST))
        ax.set(title=f"κ {noise}, n {size}", xlabel="eta1", ylabel="eta2")
        ax.label_outer()
    figure.colorbar(image, ax=axes, label="Error", shrink=0.6)
    figure.suptitle(title)
    figure.savefig(path, dpi=80)


def draw_trends(errors, path):
    figure, axes = plt.subplots(1, 2, figsize=(12, 4.6), sharey=True, layout="constrained")
    for ax, along, other in zip(axes, ("κ", "n"), ("n", "κ"), strict=True):
        means = np.exp(np.log(errors).groupby(along).mean())
        for name, values in means.items():
            own = name.endswith("MElo")
            ax.plot(
                values,
                "o-" if own else ".--" if name[0] == "+" else ".-",
                lw=1 + 1.5 * own,
                label=name,
            )
        ax.set(
            xlabel=along, yscale="log", title=f"Error against {along} (geometric mean over {other})"
        )
    axes[1].set_xscale("log")
    axes[1].set_xticks(SIZES, map(str, SIZES))
    axes[1].set_xticks([], minor=True)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=20)
    parser.add_argument("--out", type=Path, default="noise_study")
    arguments = parser.parse_args()
    arguments.out.mkdir(exist_ok=True)

    truths = [truth_of(noise) for noise, _ in CELLS]
    logs = [
        [games_of(cell, r) for cell in range(len(CELLS))] for r in range(arguments.replications)
    ]
    started = time.perf_counter()
    errors = surfaces(logs, truths)
    print(f"48 surfaces, {len(logs)} replications: {time.perf_counter() - started:.1f} s")
    draw_surfaces(errors[:, 0], "A fresh C for each fit", arguments.out / "surfaces_fresh.png")
    draw_surfaces(errors[:, 1], "One fixed C", arguments.out / "surfaces_fixed.png")

    table, settings = estimators(logs, truths)
    table.to_csv(arguments.out / "errors.csv")
    draw_trends(table, arguments.out / "trends.png")
    summary = pd.DataFrame({"error": np.exp(np.log(table).mean()).round(5), "setting": settings})
    print(
        f"Geometric mean over the 24 cells:\n{summary.to_string()}\nFigures are in {arguments.out}"
    )


if __name__ == "__main__":
    main()
