"""Sweeping `Elo` and `ClassicMElo` in vector lanes."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from fastmelo._core.lanes import WIDTH, Schedule, sweep_lanes
from fastmelo._core.names import NameTable
from fastmelo._core.tally import renumber
from fastmelo.arrays import Array, Floats
from fastmelo.games.batch import Batch
from fastmelo.models.roster import Newcomers
from fastmelo.models.rule import Rule
from fastmelo.parallel import core_count, in_order

# The rows of a sweep's values, in the kernel's order, and the parameters that set them.
ROWS = {"k_factor": 0, "eta1": 0, "advantage": 1, "scale": 2, "eta2": 3, "l2": 4, "momentum": 5}
LANE_PARAMETERS = (*ROWS, "random_state")
MAX_LANE_BYTES = 1 << 30  # of one thread's rows; beyond it, each setting is fitted by itself
_TASK_STEPS = 1 << 27  # games times settings: a fraction of a second, so Ctrl-C is heard
_THREADED_STEPS = 1 << 19  # less than this is over before a thread has started


def lane_values(rule: Rule) -> Floats:
    elo = rule.settings.get("elo", rule.settings)
    cyclic = [rule.settings.get(name, 0) for name in ("eta2", "l2", "momentum")]
    return np.array([elo["k_factor"], elo["advantage"], elo["slope"], *cyclic])


class Numbering:
    """A log and its test pairs by player number, as a fit would number them."""

    def __init__(self, games: Batch, test: Batch) -> None:
        a, b, places = renumber(games.a, games.b, np.zeros(len(games.names.players), np.int32), 0)
        self.games, self.seen = (a, b, games.score, games.columns.get("neutral")), len(places)
        self.newcomers = [Newcomers(games, places)]
        if len(test):
            table = NameTable()
            table.add(self.newcomers[0].names())
            a, b = (table.add(test.names.players.text(side)) for side in (test.a, test.b))
            both = np.column_stack((a, b)).ravel()
            numbers, firsts = np.unique(both, return_index=True)
            self.newcomers.append(Newcomers(test, firsts[numbers >= self.seen]))
        else:
            a, b = test.a, test.b
        self.test = a, b, test.columns.get("score", np.empty(0)), test.columns.get("neutral")

    def suits(self, rule: Rule) -> bool:
        width = 1 + 4 * rule.settings.get("k", 0)
        plain = rule.kind in ("elo", "classic") and "weight" not in self.newcomers[0].batch.columns
        return plain and 8 * self.seen * width * WIDTH <= MAX_LANE_BYTES

    def sweep(self, rule: Rule, values: Floats, seeds: Array, executor: Executor | None) -> Floats:
        """The loss and the test error of each setting; `rule` gives all that the lanes share."""
        rule.check(self.newcomers[0].batch.columns)
        ratings = [
            rule.starts.ratings(len(n.places), n.names, n.stated_ratings()) for n in self.newcomers
        ]
        imposed, imposed_at = np.empty((0, 0)), 0
        if rule.given is not None:
            given = np.concatenate([rule.given[1](n.names()) for n in self.newcomers])
            imposed = np.pad(given, ((0, 0), (rule.given[0], 0)), constant_values=np.nan)
        elif rule.warm_up is not None and (count := rule.warm_up[0]) <= len(self.games[0]):
            first: Array = np.column_stack([column[:count] for column in self.games[:3]])
            imposed, imposed_at = rule.warm_up[1](first), count
        shared = {"ratings": np.concatenate(ratings), "imposed": imposed, "imposed_at": imposed_at}
        task = partial(_run, self.games, self.test, self.seen, rule.settings.get("k", 0), shared)
        steps = len(self.games[0]) * len(seeds)
        tasks = max(steps // _TASK_STEPS, core_count() if steps > _THREADED_STEPS else 1)
        size = -(-len(seeds) // (tasks * WIDTH)) * WIDTH
        parts = [
            (values[:, i : i + size].copy(), seeds[i : i + size])
            for i in range(0, len(seeds), size)
        ]
        return np.hstack(list(in_order(task, parts, executor)))


def _run(games: Any, test: Any, seen: int, k: int, shared: dict[str, Any], part: Any) -> Floats:
    played, tested = Schedule(*games, seen), Schedule(*test, len(shared["ratings"]))  # type: ignore[call-arg]
    return sweep_lanes(*part, k=k, games=played, test=tested, **shared)
