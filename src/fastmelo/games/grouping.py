"""Making contests of a log's rows, and checking that each is one."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator

import numpy as np

from fastmelo._core.engine import lineup
from fastmelo._core.engine.checksums import mix
from fastmelo._core.text.column import Text
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array
from fastmelo.errors import LogError, OutOfOrderError, quoted
from fastmelo.games.batch import Batch, concatenate
from fastmelo.games.lineups import Lineups
from fastmelo.games.parse.names import Names
from fastmelo.games.parse.rejections import SKIP_REMEDY, Reason, Rejections

_SKIP = 'errors="skip" leaves such games out'
TWICE = Reason("the same player twice", f"a player is on one side, once; {SKIP_REMEDY}")
_FAULTS = {
    lineup.ONE_SIDE: ("game with one side", "has only one side, that of {}"),
    lineup.TWICE: ("player twice in a game", "has {} twice, and a player is on one side"),
    lineup.SPLIT_TEAM: (
        "team with two places",
        "gives {} another place than its team; if each played for itself, say team=False",
    ),
}
_SCATTERED = (
    "the rows of a game do not stand together, or a game has one side; save the log as a file for"
    " fit to read twice, or use read_contests"
)
_OF_MEMBERS = ("player", "team", "rank", "row", "contest")


class Grouping:
    """Streams, unless told to hold the `whole` log, in which a game's rows may be anywhere."""

    def __init__(self, names: Names, whole: bool, skip_errors: bool) -> None:
        self._names, self._whole, self._skip_errors = names, whole, skip_errors
        self._last_seen, self._done = np.zeros(0, np.int64), 0
        self._ids: deque[Text] = deque()  # of the runs of rows that are not yet contests
        self._thinned: list[Array] = []  # games that lost a row, which may leave them one side
        self._keys: list[Array] = []

    def note(self, ids: Text, contest: Array, rejections: Rejections) -> None:
        """Of a block with a row for each player, before its rejected rows go."""
        self._ids.append(ids)
        if rejections.dropped is not None:
            self._thinned.append(np.unique(contest[rejections.dropped]))

    def check(self, lineups: Lineups, rejections: Rejections) -> None:
        """Of a block with a row for each game of two teams."""
        rows = np.arange(len(lineups)) if (kept := rejections.kept()) is None else kept
        if len(rows):
            some = lineups if kept is None else lineups.take(kept)
            found = self._arrange(some.starts, some.players, None, np.zeros(len(some.members)))
            culprits = np.zeros(len(lineups), np.int32)
            culprits[rows] = some.members["player"][found[3]]
            if len(twice := rows[found[2] == lineup.TWICE]):
                rejections.reject(twice, TWICE, self._names.players.text(culprits))

    def contests(self, batches: Iterable[Batch], skipped: Counter[str]) -> Iterator[Batch]:
        """Batches that have a row for each game already pass through."""
        held: list[Batch] = []  # the last game of a batch may go on in the next
        for batch in batches:
            if "player" not in batch.columns:
                yield from self._joined(held, skipped)
                yield batch
                held = []
                continue
            keys = batch.columns["contest"]
            if not self._whole and len(others := np.flatnonzero(keys != keys[-1])):
                yield from self._joined([*held, batch.take(slice(others[-1] + 1))], skipped)
                held, batch = [], batch.take(slice(others[-1] + 1, None))
            held.append(batch)
        yield from self._joined(held, skipped)
        if self._keys and not np.diff(np.sort(np.concatenate(self._keys))).all():
            raise OutOfOrderError(_SCATTERED)

    def _joined(self, parts: list[Batch], skipped: Counter[str]) -> Iterator[Batch]:
        if not parts:
            return
        rows = concatenate(parts)
        starts, keys = _runs(rows)
        if not self._whole:
            self._keys.append(keys)
        elif not np.diff(np.sort(keys)).all():
            _, firsts, games = np.unique(keys, return_index=True, return_inverse=True)
            games = np.repeat(firsts[games], np.diff(starts))
            rows = rows.take(np.argsort(games, kind="stable"))
            starts = np.append(0, np.cumsum(np.unique(games, return_counts=True)[1]))
        columns = rows.columns
        ranks = columns.get("rank", np.zeros(len(rows)))
        members, order, faults, culprits = self._arrange(
            starts, columns["player"], columns.get("team"), ranks
        )
        own = {
            name: np.fmin.reduceat(column, starts[:-1])
            for name, column in columns.items()
            if name not in _OF_MEMBERS
        }
        if self._whole:
            own["contest"] = self._names.labels.encode(self._id_of(columns["contest"][starts[:-1]]))
        lineups = Lineups(starts, members, columns["row"].take(order) if "row" in columns else None)
        batch = Batch({"members": lineups} | own, rows.names, rows.dated)  # type: ignore[arg-type]
        if faults.any():
            self._refuse(rows, faults, culprits, skipped)
            batch = batch.take(np.flatnonzero(faults == lineup.SOUND))
        while len(self._ids) > 1 and not self._whole:
            self._ids.popleft()
        if len(batch) and (sound := batch.lineups) is not None:
            first, second = (sound.members["rank"][places] for places in sound.leaders)
            score = 0.5 + 0.5 * (first < second) - 0.5 * (first > second)
            pair = dict(zip("ab", sound.pair(), strict=True))
            yield Batch(pair | {"score": score} | batch.columns, batch.names, batch.dated)

    def _arrange(
        self, starts: Array, player: Array, team: Array | None, rank: Array
    ) -> tuple[Array, ...]:
        if (codes := len(self._names.players)) > len(self._last_seen):
            self._last_seen = np.zeros(2 * codes, np.int64)
        self._done += len(starts)
        return lineup.arrange(starts, player, team, rank, self._last_seen, self._done - len(starts))

    def _refuse(self, rows: Batch, faults: Array, culprits: Array, skipped: Counter[str]) -> None:
        keys = rows.columns["contest"][culprits]
        if not self._whole and (faults == lineup.ONE_SIDE).any():
            raise OutOfOrderError(_SCATTERED)
        thinned = np.isin(keys, np.concatenate([np.empty(0, np.uint64), *self._thinned]))
        errors = (faults != lineup.UNPLAYED) & (faults != lineup.SOUND)
        errors &= ~(thinned & (faults == lineup.ONE_SIDE))
        for game in np.flatnonzero(errors & (not self._skip_errors))[:1]:
            name = self._id_of(keys[game : game + 1])[0].decode(errors="replace")
            player = rows.names.players.text(rows.columns["player"][culprits[game : game + 1]])
            problem = _FAULTS[faults[game]][1].format(quoted(player.strings()[0]))
            raise LogError(f"game {quoted(name)} {problem}; {_SKIP}")
        for fault in faults[faults != lineup.SOUND].tolist():
            skipped[_FAULTS[fault][0] if fault in _FAULTS else "no result"] += 1

    def _id_of(self, keys: Array) -> Text:
        table = NameTable()
        for ids in self._ids:
            table.add(ids)
        order = np.argsort(hashes := table.text().hashes())
        return table.text().take(order[np.searchsorted(hashes, keys, sorter=order)])


def _runs(rows: Batch) -> tuple[Array, Array]:
    """Where each run of one id starts, and its key. An id may be used again at another time."""
    ids = rows.columns["contest"]
    starts = np.flatnonzero(np.concatenate(([True], ids[1:] != ids[:-1], [True])))
    keys = ids.take(starts[:-1])
    if rows.time is not None:
        mix(keys, np.fmin.reduceat(rows.time, starts[:-1]))
    return starts, keys
