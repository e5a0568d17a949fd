"""Who plays in each of some contests: a batch's one ragged column, `members`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastmelo._core.engine.lineup import MEMBER
from fastmelo.arrays import Array, Codes, Floats


@dataclass(frozen=True, eq=False)
class Lineups:
    starts: Array  # of each contest among the members, and the end of the last
    members: Array  # a `player`, its `side` and its `rank`, one side after another
    rows: Array | None = None  # that each came from, in a log with a row for each player

    @classmethod
    def of(cls, sizes: Array, player: Codes, side: Array, rank: Floats | float) -> "Lineups":
        members = np.empty(len(player), MEMBER)
        members["player"], members["side"], members["rank"] = player, side, rank
        return cls(_starts(sizes), members)

    @classmethod
    def of_duels(cls, a: Codes, b: Codes) -> "Lineups":
        return cls.of(
            np.full(len(a), 2), np.column_stack((a, b)).ravel(), np.tile((0, 1), len(a)), 0
        )

    @classmethod
    def joined(cls, parts: Sequence["Lineups"]) -> "Lineups":
        rows = [part.rows for part in parts if part.rows is not None]
        # As bytes, which NumPy joins many times as fast as records.
        members = np.concatenate([part.members.view(np.uint8) for part in parts]).view(MEMBER)
        starts = _starts(np.concatenate([part.sizes for part in parts]))
        return cls(starts, members, np.concatenate(rows) if len(rows) == len(parts) else None)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, contests: slice) -> "Lineups":
        first, stop, _ = contests.indices(len(self))
        starts = self.starts[first : max(first, stop) + 1]
        part = slice(starts[0], starts[-1])
        rows = None if self.rows is None else self.rows[part]
        return Lineups(starts - starts[0], self.members[part], rows)

    def take(self, contests: Array) -> "Lineups":
        starts = _starts(sizes := self.sizes.take(contests))
        taken = np.repeat(self.starts[:-1].take(contests) - starts[:-1], sizes)
        taken += np.arange(len(taken))
        rows = None if self.rows is None else self.rows.take(taken)
        return Lineups(starts, self.members.take(taken), rows)

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    @property
    def players(self) -> Codes:
        return np.ascontiguousarray(self.members["player"])

    def for_members(self, values: Array) -> Array:
        """From a value for each contest."""
        return np.repeat(values, self.sizes)

    @cached_property
    def leaders(self) -> tuple[Array, Array]:
        """The first members of the first side and of the second."""
        side = self.members["side"]
        return self.starts[:-1], np.flatnonzero((side[1:] == 1) & (side[:-1] == 0)) + 1

    def pair(self) -> tuple[Codes, Codes]:
        """Those members' players, who stand as a batch's `a` and `b`."""
        first, second = (self.members["player"][places] for places in self.leaders)
        return first, second

    def with_players(self, players: Codes) -> "Lineups":
        members = self.members.view(np.uint8).copy().view(MEMBER)
        members["player"] = players
        return replace(self, members=members)


def _starts(sizes: Array) -> Array:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts
