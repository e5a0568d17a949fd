"""`MElo`, untuned, beside Elo, Glicko and margin Elo, each tuned to the games it is scored on.

Run it with `make accuracy`. It prints the tables of docs/melo.md.
"""

import math
import sys
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import fastmelo as fm
from benchmarks.baselines import jit
from benchmarks.workloads import SHARED

CHOSE_CONSTANTS = {
    "Australian football": "logs/afl.parquet",
    "Premier League": "logs/epl.parquet",
    "International football": "files/football_results.csv.gz",
    "NFL": "files/nfl_games.csv.gz",
    "A Lichess arena": "logs/lichess_arena.parquet",
    "The Week in Chess": "files/twic/*",
    "Chess engines": "logs/tcec_divisions.parquet",
    "ATP tennis": "logs/tennis.parquet",
    "ATP tennis, with surfaces": "logs/tennis_surfaces.parquet",
    "LLMFAO": "logs/llmfao.parquet",
    "Street Fighter": "logs/street_fighter.parquet",
    "StarCraft": "logs/starcraft.parquet",
    "Pokémon": "logs/pokemon.parquet",
}
# No constant that bears on a prediction may be chosen by looking at these.
HELD_OUT = {
    "Spanish football": "logs/football_spain.parquet",
    "NBA": "logs/nba.parquet",
    "College basketball": "logs/ncaa_basketball.parquet",
    "Counter-Strike, with maps": "logs/csgo_maps.parquet",
    "UFC": "logs/ufc.parquet",
    "Yomi": "logs/yomi.parquet",
    "LLMFAO, judged by GPT-4": "logs/llmfao_gpt4.parquet",
}


@jit
def margin_elo(a, b, y, home, idle, margin, players, settings):
    """K grows with a power of the margin, and less so for a favourite. A power of 0 is Elo."""
    step, advantage, power, damping = math.exp(settings[0]), settings[1], settings[2], settings[3]
    ratings, logits = np.zeros(players), np.empty(len(y))
    for i in range(len(y)):
        logits[i] = gap = ratings[a[i]] - ratings[b[i]] + advantage * home[i]
        factor = margin[i] ** power if power else 1.0
        factor /= max(1 + damping * gap * (2 * y[i] - 1), 0.1)
        change = step * factor * (y[i] - 1 / (1 + math.exp(-gap)))
        ratings[a[i]] += change
        ratings[b[i]] -= change
    return logits


def elo(*given):
    return margin_elo(*given[:-1], np.append(given[-1], (0, 0)))


@jit
def glicko(a, b, y, home, idle, margin, players, settings):
    """Each game is a period. Variance grows with games and with time away, up to its start."""
    start, advantage = math.exp(settings[0]), settings[1]
    by_game, by_time = math.exp(settings[2]), math.exp(settings[3])
    means, variances, logits = np.zeros(players), np.full(players, start), np.empty(len(y))
    for i in range(len(y)):
        first = min(variances[a[i]] + by_game + by_time * idle[i, 0], start)
        second = min(variances[b[i]] + by_game + by_time * idle[i, 1], start)
        gap = means[a[i]] - means[b[i]] + advantage * home[i]
        logits[i] = gap / math.sqrt(1 + 3 * (first + second) / math.pi**2)
        for player, own, other, sign in ((a[i], first, second, 1), (b[i], second, first, -1)):
            shrink = 1 / math.sqrt(1 + 3 * other / math.pi**2)
            p = 1 / (1 + math.exp(-shrink * gap))
            variances[player] = 1 / (1 / own + shrink**2 * p * (1 - p))
            means[player] += sign * variances[player] * shrink * (y[i] - p)
    return logits


def idle_times(games):
    """Each player's time since its last game, in units of the mean."""
    if games.time is None:
        return np.zeros((len(games), 2))
    players = np.column_stack((games.a, games.b)).ravel()
    times = pd.Series(np.repeat(games.time.astype(np.int64), 2), dtype=float)
    idle = times.groupby(players).diff()
    return (idle / idle.mean()).fillna(0).to_numpy().reshape(-1, 2)


def second_half(games, expected):
    return fm.metrics.log_loss(games.score[len(games) // 2 :], expected[len(games) // 2 :])


def tuned(rule, games, *starts):
    """The least loss over the second half. A peer too has an advantage if there are sides."""
    home = np.zeros(len(games)) if games.neutral is None else 1.0 - games.neutral
    margin = np.ones(len(games)) if games.margin is None else np.fmax(games.margin, 1)
    columns = games.a, games.b, games.score, home, idle_times(games), margin / margin.mean()

    def loss(settings):
        logits = np.nan_to_num(rule(*columns, len(games.players), settings))
        return second_half(games, 1 / (1 + np.exp(-logits.clip(-30, 30))))

    options = {"fatol": 1e-6, "xatol": 0.01, "adaptive": True}
    simplexes = (start + np.eye(len(start) + 1, len(start), -1) / 2 for start in starts)
    return min(
        minimize(loss, s[0], method="Nelder-Mead", options=options | {"initial_simplex": s}).fun
        for s in simplexes
    )


def row_of(games):
    peers = [tuned(elo, games, (-2, 0)), tuned(glicko, games, (0, 0, -6, -6), (1, 0, -4, -9))]
    if games.margin is not None:
        peers.append(tuned(margin_elo, games, (-2, 0, 0.5, 0)))
    return peers, second_half(games, fm.MElo().fit_predict(games))


def main():
    if not SHARED.is_dir():
        sys.exit(f"The real logs are not in {SHARED}.")
    warnings.simplefilter("ignore", fm.errors.LogWarning)
    for title, logs in (("Held out", HELD_OUT), ("Chose the constants", CHOSE_CONSTANTS)):
        print(f"\n| {title} | Games | Elo | Glicko | Margin Elo | `MElo` | Gain |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        gains = []
        for name, path in logs.items():
            games = fm.read_games(SHARED / path).sorted()
            peers, ours = row_of(games)
            gains.append(min(peers) - ours)
            cells = [f"{loss:.4f}" for loss in peers] + [""] * (3 - len(peers))
            cells = [name, f"{len(games):,}", *cells, f"{ours:.4f}", f"{gains[-1]:.4f}"]
            print(f"| {' | '.join(cells)} |", flush=True)
        print(f"| Mean | | | | | | {np.mean(gains):.4f} |")


if __name__ == "__main__":
    main()
