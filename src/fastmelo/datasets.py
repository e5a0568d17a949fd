"""Seeded generators of logs whose truth is known."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Floats
from fastmelo.games.batch import Batch, concatenate
from fastmelo.games.contests import Contests
from fastmelo.games.games import Games
from fastmelo.games.parse.names import Names

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "LeagueContests",
    "LeagueGames",
    "add_noise",
    "contests",
    "cyclic_game",
    "cyclic_truth",
    "league",
]

# What each throw beats.
CYCLIC_GAMES = {
    "rps": {"rock": "scissors", "paper": "rock", "scissors": "paper"},
    "rpssl": {
        "rock": "scissors lizard",
        "paper": "rock spock",
        "scissors": "paper lizard",
        "spock": "rock scissors",
        "lizard": "paper spock",
    },
    "rpsfw": {
        "rock": "scissors water",
        "paper": "rock water",
        "scissors": "paper water",
        "fire": "rock paper scissors",
        "water": "fire",
    },
}

_SYLLABLES = (
    "an bel cor dar el fen gal hux ir jo kas lun mor nik os pax qui rook sol tor ul vex wy zed"
    " king pawn chess blitz dark iron wolf storm"
)
_START = 1_735_689_600  # 2025-01-01
_STEP_GAMES = 1 << 18  # generated at a time; changing it changes every seeded log


def _wins(name: str) -> tuple[list[str], Floats]:
    if name not in CYCLIC_GAMES:
        raise ValueError(f"the cyclic games are {', '.join(CYCLIC_GAMES)}, not {name!r}")
    beats = CYCLIC_GAMES[name]
    wins = np.array([[other in beaten.split() for other in beats] for beaten in beats.values()])
    return list(beats), wins + np.eye(len(beats)) / 2


def _check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value}")


def cyclic_game(
    name: str = "rps", n_games: int = 1000, noise: float = 0, random_state: int | None = 0
) -> Games:
    """Generate uniformly drawn pairs of throws. A throw against itself is always a draw.

    Parameters
    ----------
    name : {"rps", "rpssl", "rpsfw"}
        Rock-paper-scissors: plain, with lizard and Spock, or with fire and water.
    n_games : int
        How many games.
    noise : float
        The chance that a result is flipped.
    random_state : int, optional
        Seeds the draws.

    Returns
    -------
    Games
        A log with no times, whose players are the throws.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.datasets.cyclic_game("rpssl", 200)
    <Games: 200 games of 5 players>
    """
    throws, wins = _wins(name)
    _check_share("noise", noise)
    rng, names = np.random.default_rng(random_state), Names()
    codes = names.players.encode(Text.of(throws))
    a, b = rng.integers(len(throws), size=(2, n_games))
    score = np.where(rng.random(n_games) < noise, wins[b, a], wins[a, b])
    return Games._of(Batch({"a": codes[a], "b": codes[b], "score": score}, names))


def cyclic_truth(name: str = "rps", noise: float = 0) -> "pd.DataFrame":
    """Give the true matchups of `cyclic_game`.

    Parameters
    ----------
    name : {"rps", "rpssl", "rpsfw"}
        Rock-paper-scissors: plain, with lizard and Spock, or with fire and water.
    noise : float
        The chance that a result is flipped.

    Returns
    -------
    DataFrame
        The expected score of each row's throw against each column's.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.datasets.cyclic_truth("rps", noise=0.1).loc["rock"].tolist()
    [0.5, 0.1, 0.9]
    """
    import pandas as pd

    throws, wins = _wins(name)
    _check_share("noise", noise)
    return pd.DataFrame(wins * (1 - noise) + wins.T * noise, index=throws, columns=throws)


def add_noise(games: Games, noise: float, random_state: int | None = 0) -> Games:
    """Flip some results, and settle each draw with a coin.

    Parameters
    ----------
    games : Games
        It is not changed.
    noise : float
        The chance that a result is flipped.
    random_state : int, optional
        Seeds the draws.

    Returns
    -------
    Games
        The same games with new results.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.datasets.add_noise(fm.Games(["ann"], ["bo"], [1]), noise=1).score
    array([0.])
    """
    _check_share("noise", noise)
    draws = np.random.default_rng(random_state).random(len(games))
    score = np.where(draws < noise, 1 - games.score, games.score)
    score = np.where(games.score == 0.5, draws < 0.5, score)
    return Games._of(games._batch.with_columns(score=score))


class LeagueGames(Games):
    """A simulated log, as `league` makes it.

    Attributes
    ----------
    skills : ndarray
        The true rating of each of `players` at the end of the log.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.datasets.league(500, 8).skills.shape
    (8,)
    """

    skills: Floats


@dataclass
class League:
    """The simulation behind `league`, which can also be streamed."""

    n_games: int
    n_players: int
    spread: float = 200
    drift: float = 0
    advantage: float = 0
    draws: float = 0.1
    activity: float = 1
    pairing: float | None = None
    rating_noise: float | None = None
    random_state: int | None = 0

    def __post_init__(self) -> None:
        if self.n_games < 1 or self.n_players < 2:
            raise ValueError("a league needs at least one game and two players")
        _check_share("draws", self.draws)
        self._rng = np.random.default_rng(self.random_state)
        self.skills = self._rng.normal(1500, self.spread, self.n_players)

    @cached_property
    def names(self) -> Names:
        """Handles of 3 to 20 characters, as on a chess site; a player's code is its index."""
        rng, syllables, handles = self._rng, _SYLLABLES.split(), dict[str, str]()
        while (missing := self.n_players - len(handles)) > 0:
            parts = rng.integers(len(syllables), size=(missing, 3)).tolist()
            styles, numbers = rng.integers((6, 10_000), size=(missing, 2)).T.tolist()
            for (x, y, z), style, number in zip(parts, styles, numbers, strict=True):
                stem = syllables[x] + syllables[y] + (syllables[z] if style < 4 else "")
                ending = ("", str(number % 100), f"_{number}")[style % 3]
                handles.setdefault(stem + ending, (stem.title() if style & 1 else stem) + ending)
        names = Names()
        names.players.encode(Text.of(handles.values()))
        return names

    def batches(self) -> Iterator[Batch]:
        names, rng = self.names, self._rng
        weights = np.exp(rng.normal(0, self.activity, self.n_players))
        # Each player holds tickets in proportion to its activity, and at least one.
        shares = np.maximum(weights / weights.mean() * 16, 1).astype(np.intp)
        tickets = np.repeat(np.arange(self.n_players, dtype=np.int32), shares)
        step = min(_STEP_GAMES, -(-self.n_games // 100) if self.drift else self.n_games)
        pace = min(3600.0, 365 * 86_400 / self.n_games)
        for start in range(0, self.n_games, step):
            size = min(step, self.n_games - start)
            if self.drift:
                self.skills += rng.normal(
                    0, self.drift * np.sqrt(size / self.n_games), self.n_players
                )
            a = tickets[rng.integers(len(tickets), size=size)]
            columns = self._play(a, self._opponents(a, tickets))
            columns["time"] = _START + np.floor((start + np.arange(size)) * pace)
            yield Batch(columns, names, dated=True)

    def _opponents(self, a: Array, tickets: Array) -> Array:
        rng, last = self._rng, self.n_players - 1
        if self.pairing is None:
            b = tickets[rng.integers(len(tickets), size=len(a))]
            return np.where(a == b, (a + rng.integers(1, last + 1, len(a))) % (last + 1), b)
        order = np.argsort(self.skills)
        wanted = self.skills[a] + rng.normal(0, self.pairing, len(a))
        # The nearest in skill; at the ends of the table, someone from close to the end.
        rank = np.searchsorted((self.skills[order][1:] + self.skills[order][:-1]) / 2, wanted)
        beside = np.where(rank == last, last - 1, rank + 1)
        return np.where(order[rank] == a, order[beside], order[rank])

    def _play(self, a: Array, b: Array) -> dict[str, Array]:
        rng, size = self._rng, len(a)
        swapped = rng.random(size) < 0.5
        a, b = np.where(swapped, b, a).astype(np.int32), np.where(swapped, a, b).astype(np.int32)
        p = 1 / (1 + 10 ** ((self.skills[b] - self.skills[a] - self.advantage) / 400))
        half_draw, luck = self.draws * np.minimum(p, 1 - p), rng.random(size)
        score = 0.5 * (luck < p - half_draw) + 0.5 * (luck < p + half_draw)
        columns: dict[str, Array] = {"a": a, "b": b, "score": score}
        if self.advantage:
            columns["neutral"] = np.zeros(size, np.uint8)
        if self.rating_noise is not None:
            for name, side in (("rating_a", a), ("rating_b", b)):
                columns[name] = np.rint(self.skills[side] + rng.normal(0, self.rating_noise, size))
        return columns


def league(
    n_games: int = 10_000,
    n_players: int = 100,
    *,
    spread: float = 200,
    drift: float = 0,
    advantage: float = 0,
    draws: float = 0.1,
    activity: float = 1,
    pairing: float | None = None,
    rating_noise: float | None = None,
    random_state: int | None = 0,
) -> LeagueGames:
    """Generate a dated log of players with known skills, uneven activity and a chess site's names.

    Parameters
    ----------
    n_games, n_players : int
        The size of the league.
    spread : float
        The standard deviation of skill, in rating points.
    drift : float
        The standard deviation of a skill's random walk over the whole log.
    advantage : float
        Of the first player. If it is not 0, the log has sides.
    draws : float
        The share of draws between equals.
    activity : float
        The standard deviation of the log of how often a player plays.
    pairing : float, optional
        Pairs equals, to within this standard deviation. By default pairing is random.
    rating_noise : float, optional
        Makes each game state both ratings: the skills, plus noise of this standard deviation.
    random_state : int
        Seeds the draws.

    Returns
    -------
    LeagueGames
        The log, with the true `skills`.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.datasets.league(1000, 20, advantage=35)
    <Games: 1,000 games of 20 players>
    """
    simulation = League(**locals())
    games = LeagueGames._of(concatenate(list(simulation.batches())))
    games.skills = simulation.skills[games._numbered[2]]
    return games


class LeagueContests(Contests):
    """A simulated log, as `contests` makes it.

    Attributes
    ----------
    skills : ndarray
        The true rating of each of `players`.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.datasets.contests(500, 20).skills.shape
    (20,)
    """

    skills: Floats


def contests(
    n_games: int = 10_000,
    n_players: int = 100,
    *,
    sides: int = 2,
    team_size: int = 5,
    spread: float = 200,
    counters: float = 0,
    random_state: int | None = 0,
) -> LeagueContests:
    """Generate a dated log of teams, races or both, among players with known skills.

    A side's strength is its members' sum over the root of its size, and any two sides finish in the
    order that the Elo curve gives.

    Parameters
    ----------
    n_games, n_players : int
        The size of the league. Each game's players are drawn at random.
    sides, team_size : int
        How many sides a game has, and how many players a side.
    spread : float
        The standard deviation of skill, in rating points.
    counters : float
        For two sides: player `i` is rock, paper or scissors by `i % 3`, and is worth this many
        points over the team's size against each opponent that it beats.
    random_state : int
        Seeds the draws.

    Returns
    -------
    LeagueContests
        The log, with the true `skills`. Its players are named by number.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.datasets.contests(1000, 50, sides=8, team_size=1)
    <Contests: 1,000 games of 50 players>
    """
    size = sides * team_size
    if n_games < 1 or sides < 2 or team_size < 1 or size > n_players or (counters and sides > 2):
        raise ValueError(
            "contests need two sides or more, players to fill them, and for counters just two"
        )
    rng = np.random.default_rng(random_state)
    skills = rng.normal(0, spread, n_players)
    # Each deal of all the players fills as many games as it can.
    each = n_players // size
    deals = rng.permuted(np.tile(np.arange(n_players), (-(-n_games // each), 1)), axis=1)
    players = deals[:, : each * size].reshape(-1, sides, team_size)[:n_games]
    strength = skills[players].sum(axis=2) / np.sqrt(team_size)
    if counters:
        beats = (players[:, 0, :, None] - players[:, 1, None, :] + 1) % 3 - 1
        strength[:, 0] += counters * beats.sum(axis=(1, 2)) / team_size
    performance = strength + rng.gumbel(0, 400 / np.log(10), strength.shape)
    ranks = np.argsort(np.argsort(-performance, axis=1), axis=1) + 1
    game, side, _ = np.indices(players.shape).reshape(3, -1)
    time = (_START + game * min(3600, 365 * 86_400 // n_games)).astype("datetime64[s]")
    log = LeagueContests(game, players.ravel(), ranks[game, side], side, time)
    log.skills = 1500 + skills[log.players.astype(int)]
    return log
