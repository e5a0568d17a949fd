"""Whether a log shares more with the rated games than chance allows.

Where neither times nor ids can tell new games from old ones, this decides. Evidence is in nats:
a match with evidence E would be luck about once in exp(E) logs.
"""

import math
from collections import Counter
from typing import Any

import numpy as np

from fastmelo._core.engine.checksums import edit_distances, mix
from fastmelo.arrays import Array, Floats
from fastmelo.models.online.resume.rated_games import OPENING, RatedGames, checksums_of

TELLING = 9.0  # one log of new games in 8,000 may be refused
_MOST_PER_GAME = 4.0  # however many players there are, rivals do meet again
_EDIT_SHARE = 16  # a copy has an edit in this many games at most; a replayed schedule has more
_CONTEXT = 1024  # games from which a league's habits are learned
_ANCHORS = 4  # runs of recent games that are looked for anywhere; an edit spoils only one


def kinds(games: Array, *fields: str) -> Array:
    """A hash of each game's players and score, or of these fields."""
    mixed = np.zeros(len(games), np.uint64)
    for name in fields or ("a", "b", "score"):
        mix(mixed, games[name].astype(float))
    return mixed


def surprise(games: Array, context: Array, players: int, pairings: bool = True) -> float:
    """How unlikely these games are to come next by chance.

    Each is predicted from all before it, so a fixed schedule, a long match and a foregone result
    count for little. Every count starts from one game's worth of the broader guess.
    """
    seen: Counter[Any] = Counter()
    total, previous, first = 0.0, (-1, -1), min(len(context), _CONTEXT)
    sequence = np.append(context[-_CONTEXT:], games[:OPENING])[["a", "b", "score"]].tolist()
    for index, (a, b, score) in enumerate(sequence):
        pair, stays = (a, b), {a, b} == {*previous}
        if index >= first:
            staying = (seen["stays"] + 0.5) / (index + 2)
            chance = stays * staying / 2 + (1 - staying) / max(players * (players - 1), 2)
            chance = (seen[previous, pair] + chance) / (seen["after", previous] + 1)
            result = (seen[pair, score] + (seen[score] + 1) / (index + 2)) / (seen[pair] + 1)
            total += min(-math.log(result * (chance if pairings else 1)), _MOST_PER_GAME)
        for key in ((previous, pair), ("after", previous), (pair, score), pair, score):
            seen[key] += 1
        seen["stays"] += stays
        previous = pair
    return total


def _opens_with(old: Array, new: Array, players: int, pairings: bool = True) -> bool:
    """Whether `new` starts with the end of `old`, or lies within it, but for a few edits."""
    new = new[:OPENING]
    if min(len(old), len(new)) < 3:  # fewer are a rematch
        return False
    allowed = np.maximum(np.arange(len(new) + 1) // _EDIT_SHARE, 1)
    by_length, within, stop = edit_distances(kinds(old), kinds(new), allowed[-1])
    lengths = np.flatnonzero(by_length <= allowed)
    length = int(lengths[np.argmax(lengths - 4 * by_length[lengths])])  # an edit cancels four games
    matches = [(length, int(by_length[length]), len(old), 1), (len(new), within, stop, len(old))]
    for length, edits, stop, places in matches:
        if edits <= allowed[length] and length - edits >= 3:
            evidence = surprise(new[:length], old[: max(stop - length, 0)], players, pairings)
            # An edit may be of three kinds, and anywhere.
            ways = edits * math.log(3 * math.e * length / max(edits, 1)) + math.log(places)
            if evidence * (length - edits) / length - ways >= TELLING:
                return True
    return False


def _renumbered(games: Array) -> Array:
    """With players numbered as they appear, so that their names do not matter."""
    sides = np.column_stack((games["a"], games["b"]))
    _, firsts, codes = np.unique(sides.ravel(), return_index=True, return_inverse=True)
    games = games.copy()
    games["a"], games["b"] = np.argsort(np.argsort(firsts))[codes].reshape(-1, 2).T
    return games


class Resemblance:
    """Watches a log that is taken to be new. Players the model does not know are negative in it."""

    def __init__(self, rated: RatedGames, suspects: Array, players: int) -> None:
        """`suspects` marks the recent games that it might repeat."""
        self._rated, self._players = rated, players
        self._old = old = rated.recent[suspects]
        self._last_log = min(rated.games - rated.log_start, len(old))
        self._opening = rated.opening if suspects.all() else old[:OPENING]
        self._head = self._tail = old[:0]
        self._present = np.zeros(players + 1, bool)  # the last entry stands for the unknown
        self._games, self._pairs = _Tally(kinds(old)), _Tally(kinds(old, "a", "b"))
        self._size = self._unordered = 0  # the checksum is of as many games as were rated
        starts = np.linspace(0, len(old) - OPENING, _ANCHORS * (len(old) > OPENING), dtype=int)
        self._anchors = [old[start : start + OPENING] for start in starts]
        self._anchored = False

    def take(self, games: Array) -> None:
        sides = np.maximum(np.stack((games["a"], games["b"])), -1)
        self._present[sides] = True
        self._pairs.add(keys := kinds(games, "a", "b"))
        mix(keys, games["score"].astype(float))
        self._games.add(keys)
        self._unordered += checksums_of(games, 0, 0, [self._rated.games - self._size])[1]
        self._size += len(games)
        # The head is long enough to leave an opening once newcomers' games are taken out.
        self._head = np.append(self._head, games[: 16 * OPENING - len(self._head)])
        letters = _letters(kinds(self._tail)) + _letters(keys)
        self._tail = np.append(self._tail, games[-OPENING:])[-OPENING:]
        for anchor in self._anchors:
            if _letters(kinds(anchor)) in letters:
                self._anchored |= surprise(anchor, anchor, self._players) >= 3 * TELLING

    def found(self) -> str | None:
        """How the log resembles the rated games, if it does."""
        if not (self._size and len(self._old)):
            return None
        sides = np.append(self._head["a"][:OPENING], self._head["b"][:OPENING])
        players = self._players + len(np.unique(sides[sides < 0]))
        # A renamed or removed player's games are left out of both sides.
        old, opening = (games[self._played(games)] for games in (self._old, self._opening))
        head, tail = (
            games[(games["a"] >= 0) & (games["b"] >= 0)] for games in (self._head, self._tail)
        )
        pairs = (old, head), (opening, head), (opening, tail[::-1])
        if self._anchored or any(_opens_with(*pair, players) for pair in pairs):
            return "repeats a long run of them"
        if (
            self._starts_with_all()
            or self._contains(self._old)
            or self._contains(self._old[len(self._old) - self._last_log :])
        ):
            return "holds nearly all of them in another order"
        if self._is_renamed():
            return "repeats them under other names"
        return None

    def _played(self, games: Array) -> Array:
        """Which games are between players who are in the log, or are not yet identified."""
        return np.asarray(
            (self._present[games["a"]] & self._present[games["b"]]) | (games["a"] < 0)
        )

    def _is_renamed(self) -> bool:
        head = self._head[: len(self._opening)]
        if min(head["a"].min(), head["b"].min()) >= 0 or self._opening["a"].min() < 0:
            return False
        old, new = _renumbered(self._opening), _renumbered(head)
        players = int(max(old["a"].max(), old["b"].max())) + 1
        # Where each plays few games, as in a knockout, any two draws have much the same shape.
        return _opens_with(old, new, players, pairings=len(old) >= 4 * players)

    def _starts_with_all(self) -> bool:
        """Whether its first games are the rated ones in some order, and that is not just luck."""
        rated = self._rated
        if self._size < rated.games or self._unordered % 2**64 != rated.unordered_checksum:
            return False
        counts = np.unique(kinds(self._old), return_counts=True)[1] * rated.games / len(self._old)
        # By Stirling's formula. Only a log as long as all before it is tested, so less will do.
        evidence = (np.log(2 * np.pi * counts).sum() - math.log(2 * np.pi * rated.games)) / 2
        return bool(evidence >= TELLING * (1 / 2 if self._size == rated.games else 2 / 3))

    def _contains(self, old: Array) -> bool:
        """Whether the log has nearly every one of these games, which new results seldom would."""
        old = old[self._played(old)]
        if not 3 < len(old) < 2 * self._size:
            return False
        _, rows, wanted = np.unique(kinds(old), return_index=True, return_counts=True)
        pairs = kinds(old, "a", "b")
        short = self._games.of(kinds(old)[rows]) < wanted
        if short.sum() > len(short) / 10:
            return False
        own = _Tally(pairs)
        own.add(pairs)
        met, met_before = self._pairs.of(pairs[rows]), own.of(pairs[rows])
        expected = met * (wanted + 1) / (met_before + 2)
        if not short.any():  # a schedule played again would have changed some result
            players = max(int(self._present.sum()), 2)
            at_random = self._size / (players * (players - 1)) * (wanted + 1) / (met_before + 2)
            expected = np.where(met <= met_before, np.minimum(expected, at_random), expected)
        evidence = np.minimum(_poisson_surprise(wanted, expected), _MOST_PER_GAME)[~short].sum()
        ways = short.sum() * math.log(math.e * len(short) / max(int(short.sum()), 1))
        return bool(evidence - ways + self._sortedness() >= TELLING)

    def _sortedness(self) -> float:
        """The evidence that the log has been sorted by a player, as the rated games were not."""
        found = [0.0]
        for side in "ab":
            old, new = self._old[side], self._head[side]
            stays = np.count_nonzero(new[1:] == new[:-1])
            if len(new) - stays == len(np.unique(new)):
                usual = (np.count_nonzero(old[1:] == old[:-1]) + 1) / (len(old) + 1)
                # Nightly files that were each sorted show no change of habit.
                found.append(-stays * math.log(usual) * (usual < 0.75 * stays / len(new)))
        return max(found)


def _letters(keys: Array) -> bytes:
    """A byte for each game, to be searched as text."""
    return (keys >> np.uint64(56)).astype(np.uint8).tobytes()


def _poisson_surprise(count: Array, mean: Floats) -> Floats:
    """Minus the log of the chance of at least `count`: Wilson-Hilferty, with a logistic tail."""
    z = 3 * np.sqrt(count) * (np.cbrt(mean / count) - 1 + 1 / (9 * count))
    return np.asarray(np.logaddexp(0, -1.702 * z))


class _Tally:
    """How often each of some keys has been met."""

    def __init__(self, keys: Array) -> None:
        self._keys = np.sort(keys)
        self._counts = np.zeros(len(self._keys), np.int64)
        self._sieve = np.zeros(1 << 18, bool)  # by a key's top bits; it spares most of the sorting
        self._sieve[self._keys >> 46] = True

    def add(self, keys: Array) -> None:
        keys, counts = np.unique(
            keys[self._sieve.take((keys >> 46).view(np.intp))], return_counts=True
        )
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        self._counts[at[self._keys[at] == keys]] += counts[self._keys[at] == keys]

    def of(self, keys: Array) -> Array:
        return self._counts[np.searchsorted(self._keys, keys)]
