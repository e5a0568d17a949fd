"""From a football-data.co.uk file to next weekend's chances and the final table.

    python examples/football_season.py E0.csv --before 2020-01-01 --earlier 1819/E0.csv

A season's file lists only the games that have been played. Everyone meets everyone at home and
away, so the rest follow from those. With no file, a season is generated.
"""

import argparse
import itertools

import numpy as np
import pandas as pd

import fastmelo as fm


def generated_season():
    rng = np.random.default_rng(0)
    strength = rng.normal(0, 0.25, 20)
    home, away = rng.permutation(list(itertools.permutations(range(20), 2)))[:220].T
    gap = strength[home] - strength[away]
    return pd.DataFrame(
        {
            "Date": pd.Timestamp("2024-08-17") + pd.to_timedelta(np.arange(220) // 10 * 7, "D"),
            "HomeTeam": [f"Club {number + 1}" for number in home],
            "AwayTeam": [f"Club {number + 1}" for number in away],
            "FTHG": rng.poisson(1.5 * np.exp(gap)),
            "FTAG": rng.poisson(1.15 * np.exp(-gap)),
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("season", nargs="?", help="this season's file")
    parser.add_argument("--earlier", nargs="*", default=[], help="files of earlier seasons")
    parser.add_argument("--before", help="pretend that it is this date")
    parser.add_argument("--fixtures", help="next weekend's games; by default, any that remain")
    parser.add_argument("--plot", default="final_table.png")
    given = parser.parse_args()

    season = fm.read_games(given.season or generated_season(), dayfirst=True).sorted()
    played = season[season.time < np.datetime64(given.before)] if given.before else season
    model = fm.MElo()  # it finds the goals and the home side by itself
    if given.earlier:
        model.fit(given.earlier, dayfirst=True)
    model.partial_fit(played)

    done = set(map(tuple, np.asarray(played)))
    remaining = [pair for pair in itertools.permutations(season.players, 2) if pair not in done]
    weekend = np.asarray(season[len(played) :]).tolist() or remaining
    weekend = pd.DataFrame(weekend[: len(season.players) // 2], columns=["HomeTeam", "AwayTeam"])
    if given.fixtures:
        weekend = pd.read_csv(given.fixtures)[["HomeTeam", "AwayTeam"]]
        weekend = weekend[weekend.HomeTeam.isin(season.players)]  # the site lists every league
    print(weekend.join(model.predict_outcomes(weekend)).round(2).to_string(index=False), "\n")

    table = fm.forecast(model, remaining, played=played)
    last_three = table.columns[-3:]
    summary = table[["player", "points", "expected_points"]].assign(
        champion=table[1], relegated=table[last_three].sum(axis=1)
    )
    print(summary.round(2).to_string(index=False))
    fm.plot.forecast(table).figure.savefig(given.plot, dpi=130)


if __name__ == "__main__":
    main()
