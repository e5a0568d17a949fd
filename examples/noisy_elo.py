"""The tables and figures of "Noisy Elo" (blog.russelldmatt.com), from fastmelo's model.

The post measured Lichess games. Name a log that states ratings to draw real games; otherwise they
are simulated with the post's parameters.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import norm

import fastmelo as fm
from fastmelo.plot import ACCENT, FAINT, INK

MEAN, NOISE = 1630, 110


def elo_curve(gap):
    return 1 / (1 + 10 ** (-gap / 400))


def print_tables():
    ratings, gaps = np.array([1500, 1900, 2025, 2500, 2900]), np.array([100, 200, 400, 525, 800])
    # The post states a spread of 290, but its tables follow from 310.
    for spread in (290, 310):
        model = fm.NoisyElo(NOISE, MEAN, spread)
        skill, sd = model.posterior(ratings)
        skills = pd.DataFrame({"rating": ratings, "skill": skill.round(1), "sd": sd.round(2)})
        noisy = model.predict([(1500 + gap, 1500) for gap in gaps])
        scores = pd.DataFrame({"gap": gaps, "Elo": elo_curve(gaps), "noisy Elo": noisy}).round(5)
        print(f"\nSkill has sd {spread}\n", skills.to_string(index=False), sep="\n")
        print("", scores.to_string(index=False), sep="\n")
        print(f"Odds of ten to one need a gap of {model.gap_for(10 / 11):.2f}")


def draw_posterior(ax, model, rating=2500):
    skills = np.linspace(600, 3100, 500)
    curves = {
        "All players' skill": ((MEAN, model.prior_sd_), FAINT),
        f"What a rating of {rating} says alone": ((rating, NOISE), INK),
        "Both together": (model.posterior(rating), ACCENT),
    }
    for label, (parameters, colour) in curves.items():
        ax.plot(skills, norm.pdf(skills, *parameters), color=colour, label=label)
    ax.set(title="A high rating is partly luck", xlabel="Skill", yticks=[])
    ax.legend(frameon=False, loc="upper left")


def draw_concavity(ax, mean=466, sd=146):
    flat_prior = fm.NoisyElo(sd / np.sqrt(2), 1500, 1e6)
    average = flat_prior.predict([(1500 + mean, 1500)])[0]
    print(
        f"\nThe curve is {elo_curve(mean):.5f} at {mean}, and {average:.5f} over N({mean}, {sd}²)"
    )
    gaps = np.linspace(0, 1000, 500)
    ax.plot(gaps, elo_curve(gaps), color=FAINT, label="Elo curve")
    ax.fill_between(
        gaps, 0.5, 0.5 + 60 * norm.pdf(gaps, mean, sd), color=INK, alpha=0.2, label="Gap in skill"
    )
    ax.plot(
        mean, elo_curve(mean), "o", color=INK, label=f"Curve at the mean: {elo_curve(mean):.3f}"
    )
    ax.plot(mean, average, "o", color=ACCENT, label=f"Mean of the curve: {average:.3f}")
    ax.set(title="The curve is concave, so doubt costs the favourite", xlabel="Lead", ylim=(0.5, 1))
    ax.legend(frameon=False, loc="center right")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="*")
    parser.add_argument("--games", type=int, default=2_000_000)
    parser.add_argument("--out", type=Path, default="noisy_elo.png")
    arguments = parser.parse_args()

    print_tables()
    size = arguments.games
    games = arguments.log or fm.datasets.league(size, size // 20, spread=290, rating_noise=NOISE)
    fitted = fm.NoisyElo().fit(games)
    print(f"\nFitted noise: {fitted.noise_:.1f} ± {fitted.noise_se_:.1f}")
    figure, axes = plt.subplots(1, 3, figsize=(16, 4.8), layout="constrained")
    fm.plot.calibration(fm.calibration(games), fitted, ax=axes[0]).set_title(
        "Elo overrates favourites"
    )
    draw_posterior(axes[1], fm.NoisyElo(NOISE, MEAN, 310))
    draw_concavity(axes[2])
    figure.savefig(arguments.out, dpi=100)


if __name__ == "__main__":
    main()
