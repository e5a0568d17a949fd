"""Which games of a further log are new: the exact answer, or a refusal that says what differs."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from fastmelo.arrays import Array
from fastmelo.errors import OverlapError, quoted
from fastmelo.games.batch import Batch
from fastmelo.models.online.resume import placement
from fastmelo.models.online.resume.comparison import (
    Comparison,
    contrast,
    identified,
    names_at,
    same,
    when,
)
from fastmelo.models.online.resume.placement import IF_NEW, REFIT
from fastmelo.models.online.resume.rated_games import Played, checksums_of
from fastmelo.models.online.resume.resemblance import Resemblance
from fastmelo.models.online.state import State
from fastmelo.models.players import Recognition

POLICIES = ("raise", "skip", "rate")


class Overlap:
    """One call's check. Afterwards `skipped` counts the old games, and `start` is the first's."""

    def __init__(self, state: State, policy: str, log_name: int) -> None:
        if policy not in POLICIES:
            raise ValueError(f"overlap must be one of {', '.join(POLICIES)}, not {policy!r}")
        self._state, self._rated, self._policy = state, state.settled, policy
        self._recognition = Recognition(state.players)
        self._other_file = bool(
            log_name and self._rated.log_name and log_name != self._rated.log_name
        )
        self.skipped, self.start = 0, self._rated.games

    def new_games(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Every batch but the last must be large. A refusal may come after games were yielded."""
        batches = iter(batches)
        for head in batches:
            batches = chain([head], batches)
            if self._rated.games and self._ids_decide(head):
                batches = self._by_id(batches)
            elif self._rated.games and self._policy != "rate":
                batches = self._by_content(head, batches)
                batches = self._by_id(batches) if "game" in head.columns else batches
            yield from filter(len, batches)
            return

    def holds_all(self, log: Batch) -> bool:
        """Whether a log with times is every rated game, unchanged, and some that came late."""
        rated = self._rated
        if log.time is None or rated.unsummed or len(log) < rated.games:
            return False
        games = self._games(log)
        if "game" in log.columns and len(self._state.ids) == rated.games:
            known, _, before = self._state.ids.find(log.labels("game"))
            return len(before) == rated.games and bool(same(before, games[known]).all())
        for old in (games[: rated.games], games[-rated.games :]):  # added below, or on top
            for order in (old[np.argsort(old["time"], kind="stable")], old):
                if checksums_of(order, 0, 0, [rated.games])[0][0] == rated.checksum:
                    return True
        return False

    def _games(self, batch: Batch) -> Array:
        rule = self._state.ratings.rule
        rule.check(batch)
        columns = rule.fields(batch, self._rated.dated)
        known = self._recognition.take(batch)
        return Played.of(known.a, known.b, columns, self._rated.compared, known.lineups).games()

    def _pass_over(self, start: int, count: int) -> None:
        if self._policy == "raise":
            raise OverlapError(
                'these games repeat ones already rated; pass overlap="skip" if the file has grown,'
                ' or overlap="rate" if they are all new'
            )
        self.start, self.skipped = min(self.start, start), self.skipped + count

    def _check_order(self, batch: Batch) -> None:
        rated = self._rated
        if len(batch) and batch.time is not None and batch.time[0] < rated.last_time:
            first, last = (when(time, rated.dated) for time in (batch.time[0], rated.last_time))
            raise OverlapError(
                f"a game of {first} is older than the last one rated, of {last}; pass"
                ' overlap="skip" with the whole log, or overlap="rate" to rate late games now'
            )

    def _ids_decide(self, head: Batch) -> bool:
        """They do not if some rated games have none, and the log may hold those."""
        if "game" not in head.columns:
            return False
        ids, games = self._state.ids, self._rated.games
        positions = ids.find(head.take(slice(1)).labels("game"))[1]
        return (
            self._policy == "rate"
            or len(ids) == games
            or (len(positions) > 0 and ids.all_from(positions[0], games))
        )

    def _by_id(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        rated, strict = self._rated, self._policy != "rate"
        first, last, old, new = rated.games, -1, 0, 0
        for batch in batches:
            known, positions, before = self._state.ids.find(batch.labels("game"))
            rows = np.flatnonzero(known)
            if len(rows):
                games = self._games(batch.take(rows))
                for at in np.flatnonzero(~same(before, games))[:1].tolist():
                    name = quoted(batch.labels("game")[rows[at]].decode())
                    pair = before[at], names_at(batch, rows[at]), games[at], rated.dated
                    raise _differs(f"game {name} is {contrast(self._state.players, *pair)}")
                if strict and batch.time is None and (new or not known[: len(rows)].all()):
                    raise _differs("new games stand before old ones, and no time gives their order")
                first, last = min(first, int(positions.min())), max(last, int(positions.max()))
                self._pass_over(first, len(rows))
                batch = batch.take(np.flatnonzero(~known))
            old, new = old + len(rows), new + len(batch)
            if strict:
                self._check_order(batch)
            yield batch
        # A log speaks for all games from its first to its last, and the same log does not shrink.
        stop = rated.games if new else max(last + 1, rated.log_stop * (first == rated.log_start))
        if strict and old and (missing := stop - first - old):
            raise _differs(f"it lacks {missing:,} of the games that were rated among those it has")
        if strict and old and first:
            self._check_opening(first)

    def _by_content(self, head: Batch, batches: Iterator[Batch]) -> Iterator[Batch]:
        games = self._games(head)
        self._rated = rated = identified(self._rated, head, games)
        times, first_time, start = rated.recent["time"], games["time"][0], None
        if first_time < rated.last_time:
            if self._policy == "raise":
                self._check_order(head)
            start, cut_slot = placement.by_time(rated, games)
            batches = batches if cut_slot is None else self._from(cut_slot, batches)
        elif not first_time > rated.last_time:
            trust = placement.Trust(self._policy == "skip", self._other_file)
            start = placement.by_content(rated, self._state.players, head, games, trust)
        if start is not None:
            return self._after(start, batches)
        suspects = ~(times < first_time)  # all of them, where either side has no times
        return self._unlike(suspects, batches) if suspects.any() else batches

    def _from(self, slots: Array, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Drop what is left of a quarter hour whose start the log lacks: it has no checksum."""
        room = int(np.diff(slots["position"])[0])
        for batch in batches:
            early = int(np.searchsorted(batch.columns["time"], slots["time"][1]))
            if (room := room - early) <= 0:
                raise _differs("it has more games in its first minutes than were rated")
            self.skipped += early
            yield batch.take(slice(early, None))

    def _after(self, start: int, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Pass over the rated games from `start` on, checking each."""
        comparison, games = Comparison(self._rated, self._state.players, start), self._rated.games
        self._pass_over(start, games - start)
        for batch in batches:
            if len(old := batch.take(slice(games - comparison.position))):
                position, records = comparison.position, self._games(old)
                if difference := comparison.take(old, records):
                    raise _differs(difference)
                if "game" in old.columns:
                    self._state.ids.add(old.labels("game"), position, records)
            self._check_order(batch := batch.take(slice(len(old), None)))
            yield batch
        if missing := games - comparison.position:
            raise _differs(f"it stops {missing:,} short of the last game rated")
        if start:
            self._check_opening(start)

    def _check_opening(self, start: int) -> None:
        """A log that lacks only the first games may be an export, or may have lost them."""
        rated = self._rated
        if rated.log_start or start >= len(rated.opening):
            return
        lost, days = rated.opening[:start], rated.opening["time"][start - 1 : start + 1]
        if rated.dated is not None and np.ptp(days // 86_400 if rated.dated else days):
            return
        games = self._state.players.games
        in_all = [
            n for n in lost[["a", "b"]][0].tolist() if ((lost["a"] == n) | (lost["b"] == n)).all()
        ]
        if start == 1 or any(games[number] == start for number in in_all):
            raise _differs(f"it lacks the first {start:,} rated, as if they had been deleted")

    def _unlike(self, suspects: Array, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Pass on a log that seems new, and refuse it in the end if it is a changed copy."""
        rated, players = self._rated, self._state.players
        resemblance = Resemblance(rated, suspects, players.size)
        limit = np.inf if np.isnan(rated.recent["time"][suspects]).any() else rated.last_time
        for batch in batches:
            stop = (
                len(batch)
                if batch.time is None
                else int(np.searchsorted(batch.time, limit, "right"))
            )
            if stop:
                resemblance.take(self._games(batch.take(slice(stop))))
            yield batch
        if how := resemblance.found():
            raise OverlapError(
                f"the log does not continue the rated games exactly, yet {how}; if it was"
                f" corrected, re-sorted or given other columns or names, {REFIT}; {IF_NEW}"
            )


def _differs(difference: str) -> OverlapError:
    return OverlapError(
        f"the log differs from the games already rated: {difference}; {REFIT}, or give only new"
        ' games; overlap="rate" takes late games, and any selection of games with ids'
    )
