"""Whom to put together next: fair teams, and pairs that are even or that teach the most."""

from collections.abc import Iterable
from itertools import chain, combinations
from typing import Any, Literal

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import quoted
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.games.fields import NEUTRAL
from fastmelo.games.lineups import Lineups
from fastmelo.games.parse.names import Names, player_name, several
from fastmelo.models.base import PlayerModel
from fastmelo.models.parameters import PER_POINT, whole

EXACT_PLAYERS = 20  # they can be split in two in 92,378 ways
MAX_BALANCED = 1000  # each swap that is tried compares every two players
_BLOCK = 256  # a larger pool is paired within runs of this many, by rating


class _Pool:
    """Some players as a model sees them, on neutral ground. It may not know them all."""

    def __init__(self, model: PlayerModel, players: Iterable[Any] | None) -> None:
        if not isinstance(model, PlayerModel):
            raise ValueError("expected a model of players, such as MElo().fit(games)")
        self.model = model = model if model._has_state() else model._unrated()
        self.players = list(model.players_) if players is None else several(players)
        self._names = Names()
        codes = self._names.players.encode(Text.of(map(player_name, self.players)))
        if len(twice := np.flatnonzero(codes != np.arange(len(codes)))):
            raise ValueError(f"{quoted(self.players[twice[0]])} is listed twice")
        estimates = np.empty((len(codes), 2, 2))
        if len(codes):
            self._expect(Batch({"a": codes, "b": codes}, self._names), estimates)
        self.ratings, self.deviations = estimates[:, 0].T * PER_POINT

    def _expect(self, batch: Batch, estimates: Floats | None = None) -> Floats:
        batch, fitted = (
            batch.with_columns(neutral=np.full(len(batch), NEUTRAL, "u1")),
            self.model._fitted(),
        )
        found: tuple[Codes, Codes, Newcomers] = fitted.players.look_up(batch)
        return fitted.expect(batch, *found, None, estimates)

    def matchups(self, some: Array) -> Floats:
        a, b = (
            np.repeat(some, len(some)).astype(np.int32),
            np.tile(some, len(some)).astype(np.int32),
        )
        return self._expect(Batch({"a": a, "b": b}, self._names)).reshape(len(some), -1)

    def between(self, splits: Array) -> Floats:
        """For each row of flags, the expected score of those without one against those with."""
        order, sizes = (
            np.argsort(splits, axis=1, kind="stable"),
            np.full(len(splits), splits.shape[1]),
        )
        lineups = Lineups.of(sizes, order.ravel().astype(np.int32), np.sort(splits).ravel(), 0)
        return self._expect(Batch({}, self._names).with_lineups(lineups))[:: splits.shape[1]]


def balance(model: PlayerModel, players: Iterable[Any], teams: int = 2) -> list[list[Any]]:
    """Split players into the fairest teams, whose sizes differ by one at most.

    Two teams are fairest when the model's expected score is nearest a half. More teams, and those
    of a model that rates only single players, are fairest when their mean ratings vary least. The
    answer is exact for up to 20 players; beyond that, no swap of two players improves the means.

    Parameters
    ----------
    model : model
        A model of players. One that it has not seen is a newcomer.
    players : list
        Up to 1,000.
    teams : int
        How many teams.

    Returns
    -------
    list of lists
        The teams.

    Examples
    --------
    >>> import fastmelo as fm
    >>> model = fm.Elo().fit([("ann", "bo", 1), ("bo", "cy", 1), ("cy", "di", 1)] * 9)
    >>> fm.balance(model, ["ann", "bo", "cy", "di"])
    [['ann', 'di'], ['bo', 'cy']]
    """
    with model._lock:
        pool = _Pool(model, players)
        size = whole("the number of players", len(pool.players), 2, MAX_BALANCED)
        count, gaps = whole("teams", teams, 2, size), pool.ratings - pool.ratings.mean()
        if count == 2 and size <= EXACT_PLAYERS and model._reading(fitted=False).get("contests"):
            splits = _subsets(size, size // 2)
            splits = splits if size % 2 else splits[~splits[:, 0]]  # the rest are their mirrors
            team = splits[np.abs(pool.between(splits) - 0.5).argmin()].astype(int)
        else:
            team = _by_swaps(gaps, count)
            team = _by_search(gaps, team) if size <= EXACT_PLAYERS else team
    found: dict[int, list[Any]] = {}
    for player, number in zip(pool.players, team.tolist(), strict=True):
        found.setdefault(number, []).append(player)
    return list(found.values())


def _subsets(size: int, members: int) -> Array:
    """A row of flags for each way to choose so many."""
    chosen = np.fromiter(chain.from_iterable(combinations(range(size), members)), np.intp)
    flags = np.zeros((len(chosen) // members, size), bool)
    np.put_along_axis(flags, chosen.reshape(-1, members), True, axis=1)
    return flags


def _by_swaps(gaps: Floats, count: int) -> Array:
    """Each player's team. Unfairness is the sum of the squared gaps of the teams' means."""
    turn, seat = np.divmod(np.argsort(np.argsort(-gaps, kind="stable")), count)
    team = np.where(turn % 2, count - 1 - seat, seat)  # picked in turn, there and back
    sizes = np.bincount(team)
    while True:
        means, moves = (
            (np.bincount(team, gaps) / sizes)[team],
            (gaps - gaps[:, None]) / sizes[team, None],
        )
        changes = moves * (2 * means[:, None] + moves)
        changes = np.where(team[:, None] == team, 0, changes + changes.T)
        if changes.min() > -1e-12:
            return team
        swapped = list(np.unravel_index(changes.argmin(), changes.shape))
        team[swapped] = team[swapped[::-1]]


def _by_search(gaps: Floats, start: Array) -> Array:
    """The fairest teams of the same sizes, by branch and bound from these."""
    sizes, bits = np.bincount(start), 1 << np.arange(len(gaps))
    bound = float(((np.bincount(start, gaps) / sizes) ** 2).sum()) - 1e-12
    flags = np.vstack([_subsets(len(gaps), size) for size in set(sizes.tolist())])
    costs, best = (
        (flags @ gaps / flags.sum(axis=1)) ** 2,
        [int(bits[start == t].sum()) for t in range(len(sizes))],
    )
    flags, costs = flags[costs < bound], costs[costs < bound]
    masks, members, sums = flags @ bits, flags.sum(axis=1), flags @ gaps
    outliers, reached = bits[np.argsort(-np.abs(gaps))].tolist(), dict[tuple[int, int], float]()

    def extend(
        chosen: list[int], left: int, larger: int, open_: Array, cost: float, total: float
    ) -> None:
        nonlocal bound, best
        if not left:
            bound, best = cost - 1e-12, chosen
            return
        if reached.get((left, larger), np.inf) <= cost:
            return
        reached[left, larger], teams = cost, len(sizes) - len(chosen) - 1
        is_larger = members[open_] > sizes.min()
        allowed = np.where(is_larger, larger > 0, teams >= larger)
        here = open_[allowed & (masks[open_] & next(bit for bit in outliers if bit & left) > 0)]
        # The other teams can do no better than to share what is left in proportion.
        more = larger - (members[here] > sizes.min())
        room = teams * sizes.min() ** 2 + more * (2 * sizes.min() + 1)
        least = cost + costs[here] + (total - sums[here]) ** 2 / np.maximum(room, 1)
        for at in np.argsort(least).tolist():
            if least[at] >= bound:
                break
            mask, pick = int(masks[here[at]]), here[at]
            rest = open_[masks[open_] & mask == 0]
            extend(
                [*chosen, mask], left ^ mask, more[at], rest, cost + costs[pick], total - sums[pick]
            )

    extend([], int(bits.sum()), int((sizes > sizes.min()).sum()), np.arange(len(masks)), 0, 0)
    return np.asarray((np.array(best)[:, None] & bits).argmax(axis=0))


def pairings(
    model: PlayerModel,
    players: Iterable[Any] | None = None,
    goal: Literal["even", "information"] = "even",
) -> list[tuple[Any, Any]]:
    """Pair a pool of players for one round. With an odd number, one sits out.

    Parameters
    ----------
    model : model
        A model of players. One that it has not seen is a newcomer.
    players : list, optional
        By default, all that the model knows.
    goal : {"even", "information"}
        Expected scores near a half; or results that most narrow the ratings, which is what an arena
        or a self-play league wants. The second needs a model with deviations.

    Returns
    -------
    list of pairs
        The best first, so that a part of the round can be played.

    Examples
    --------
    >>> import fastmelo as fm
    >>> model = fm.Elo().fit([("ann", "cy", 1), ("bo", "di", 1), ("ann", "di", 1), ("bo", "cy", 1)])
    >>> sorted(map(sorted, fm.pairings(model)))
    [['ann', 'bo'], ['cy', 'di']]
    """
    if goal not in ("even", "information"):
        raise ValueError(f'goal must be "even" or "information", not {quoted(goal)}')
    with model._lock:
        pool = _Pool(model, players)
        if goal == "information" and not model._has_deviations:
            raise ValueError(f"{type(model).__name__} has no deviations to narrow; MElo has")
        order, found = np.argsort(-pool.ratings, kind="stable"), []
        for some in np.split(order, range(_BLOCK, len(order) - 1, _BLOCK)):
            worth = _worth(pool, some, goal) if len(some) > 1 else np.zeros((0, 0))
            found += [(-worth[a, b], some[a], some[b]) for a, b in _matched(worth)]
    return [(pool.players[a], pool.players[b]) for _, a, b in sorted(found)]


def _worth(pool: _Pool, some: Array, goal: str) -> Floats:
    expected = pool.matchups(some)
    if goal == "even":
        return -((expected - 0.5) ** 2)
    gaps, variances = pool.ratings[some, None], pool.deviations[some] ** 2
    information = 1 / (2 + 2 * np.cosh((gaps - gaps.T).clip(-30, 30)))
    # A rank is in doubt as far as other players stand near.
    crowd = (information * 4).mean(axis=1)
    narrowed = np.add.outer(*[crowd * variances**1.5] * 2)
    return np.asarray(narrowed * information / (1 + information * (variances[:, None] + variances)))


def _matched(worth: Floats) -> list[list[int]]:
    """Neighbours at first; then two pairs trade partners for as long as that gains."""
    size = len(worth)
    worth = np.pad(worth, (0, size % 2))  # whoever meets the extra one sits out
    seats = np.arange(len(worth)).reshape(-1, 2)
    while len(seats) > 1:
        (a, b), own = seats.T, worth[seats[:, 0], seats[:, 1]]
        trades = (
            worth[np.ix_(a, a)] + worth[np.ix_(b, b)],
            worth[np.ix_(a, b)] + worth[np.ix_(b, a)],
        )
        gains = (np.array(trades) - own[:, None] - own) * (1 - np.eye(len(own)))
        if gains.max() <= 1e-12 * np.abs(worth).max():
            break
        side, one, other = np.unravel_index(gains.argmax(), gains.shape)
        seats[one, 1], seats[other, side] = seats[other, side], seats[one, 1]
    return list(seats[(seats < size).all(axis=1)].tolist())
