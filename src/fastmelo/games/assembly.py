"""Drafts to batches: the part of reading that depends on the rows before."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from fastmelo.arrays import Array, Floats
from fastmelo.errors import EmptyLogError, LogError, a_few, quoted, warn
from fastmelo.games.batch import BATCH_GAMES, Batch, concatenate
from fastmelo.games.fields import RATING_FIELDS
from fastmelo.games.grouping import Grouping
from fastmelo.games.lineups import Lineups
from fastmelo.games.mirrors import MIRRORED, second_sights, second_tallies
from fastmelo.games.parse.names import Names
from fastmelo.games.parse.rejections import SKIP_REMEDY
from fastmelo.games.parse.times import Timeline
from fastmelo.games.repeats import Repeats
from fastmelo.games.schema import Draft, Schema
from fastmelo.games.strays import Strays
from fastmelo.games.tallies import counts_of, games_in, spread


@dataclass
class Report:
    """What a pass over a log has met so far."""

    games: int = 0
    rows: int = 0
    unknown_ratings: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    unknown_dates: int = 0
    fault: str = ""  # the first error that was skipped
    schemas: list[Schema] = field(default_factory=list)  # one for each layout

    @property
    def has_tallies(self) -> bool:
        """Whether a row may stand for many games."""
        return any(schema.tally for schema in self.schemas)


class Assembly:
    """Takes the drafts of a log in input order."""

    def __init__(
        self,
        names: Names,
        skip_errors: bool = False,
        dayfirst: bool | None = None,
        dated: bool | None = None,
        number_rows: bool = False,
        whole: bool = False,
    ) -> None:
        self.names = names
        self.report = Report()
        self._skip_errors = skip_errors
        self._dayfirst = dayfirst
        self._dated = dated
        self._number_rows = number_rows
        self._last_time, self._kept = np.nan, 0
        self._repeats = Repeats()
        self._strays = Strays()
        self._grouping = Grouping(names, whole, skip_errors)
        self._whole = whole

    def batches(
        self, files: Iterable[Iterable[Draft]], allow_empty: bool = False
    ) -> Iterator[Batch]:
        """The games of each file in turn. No batch is empty."""
        batches = self._grouping.contests(self._in_input_order(files), self.report.skipped)
        for batch in batches:
            if any(schema.one_sided or schema.tally for schema in self.report.schemas):
                # A game's two rows may be anywhere, even in two files.
                whole = self._each_once(concatenate([batch, *batches]))
                whole = spread(whole) if "wins" in whole.columns else whole
                self.report.games += games_in(whole)
                yield from whole.pieces()
            else:
                self.report.games += games_in(batch)
                yield batch
        if problem := self._strays.too_many(self.report.rows):
            first = self.report.fault.removesuffix(f"; {SKIP_REMEDY}")
            raise LogError(f'{first}. errors="skip" is for stray rows, but {problem}')
        if not self.report.games and not allow_empty:
            counts = ", ".join(f"{n:,} {reason}" for reason, n in self.report.skipped.items())
            problem = f"has no playable game (skipped: {counts})" if counts else "is empty"
            raise EmptyLogError(f"the log {problem}")
        if count := self.report.unknown_dates:
            warn(f"unreadable dates: {count:,}; each such game takes the date of the one before")

    def _each_once(self, whole: Batch) -> Batch:
        """Without the rows that give games again from their other side."""
        again = np.zeros(len(whole), bool)
        single: slice | Array = slice(None)
        if "wins" in whole.columns:
            single = np.flatnonzero(~counts_of(whole).any(axis=1))
            if len(doubtful := np.flatnonzero(whole.columns["listing"])):
                again[doubtful] = second_tallies(whole.take(doubtful))
        if any(s.one_sided for s in self.report.schemas) and len(games := whole.take(single)):
            again[single] = second_sights(games)
        if count := int(np.count_nonzero(again)):
            self.report.skipped[MIRRORED] += count
        return whole.take(np.flatnonzero(~again))

    def _in_input_order(self, files: Iterable[Iterable[Draft]]) -> Iterator[Batch]:
        undated: list[Batch] = []  # waiting for the log's first date
        for drafts in files:
            for batch in self._of_file(drafts):
                if batch.time is None and self._kept <= BATCH_GAMES:
                    undated.append(batch)
                    continue
                for early in undated:
                    if batch.time is not None:
                        times = {"time": np.full(len(early), batch.time[0])}
                        early = Batch(early.columns | times, self.names, batch.dated)
                    yield early
                undated.clear()
                yield batch
        yield from undated

    def warn_of_case_variants(self) -> None:
        if groups := self.names.players.case_variants():
            pairs = "; ".join(a_few(group) for group in groups[:3])
            more = f"; and {len(groups) - 3:,} more" if len(groups) > 3 else ""
            warn(f"names that differ only in case are different players: {pairs}{more}")

    def _of_file(self, drafts: Iterable[Draft]) -> Iterator[Batch]:
        timeline = Timeline(self._dayfirst, self._dated)
        held: list[Draft] = []
        doubt = None  # until a later date shows whether the day or the month comes first
        for draft in drafts:
            layout = draft.schema.wanted, draft.schema.tally is None
            if all((s.wanted, s.tally is None) != layout for s in self.report.schemas):
                self.report.schemas.append(draft.schema)
            draft.move_to(self.names)
            held.append(draft)
            if draft.stamps and (row := timeline.settle(draft.stamps)) is not None:
                doubt = doubt or f"{draft.place(row)}: {quoted(draft.stamps.spelling_at(row))}"
            if doubt is None or timeline.dayfirst is not None:
                yield from filter(len, (self._finish(ready, timeline) for ready in held))
                held.clear()
        self.report.unknown_dates += timeline.unknown
        if held:
            raise LogError(
                f"{doubt} could have the day or the month first, and no date in the file"
                " settles it; pass dayfirst=True or dayfirst=False"
            )

    def _finish(self, draft: Draft, timeline: Timeline) -> Batch:
        columns, rejections, report = draft.columns, draft.rejections, self.report
        if draft.stamps is not None:
            columns["time"] = timeline.resolve(draft.stamps, rejections, draft.schema.forgives)
            self._dated = timeline.dated
        if isinstance(lineups := columns.get("members"), Lineups):
            self._grouping.check(lineups, rejections)
        elif draft.ids is not None:
            self._grouping.note(draft.ids, columns["contest"], rejections)
        if "game" in columns:
            self._repeats.reject(columns, self.names, rejections)
        if rejections.fault:
            row, problem = rejections.fault
            report.fault = report.fault or f"{draft.place(row)}: {problem}"
            self._strays.add(rejections)
            if rejections.fatal or not self._skip_errors:
                if self._strays.too_many(report.rows + rejections.size):
                    problem = problem.removesuffix(f"; {SKIP_REMEDY}")
                raise LogError(f"{draft.place(row)}: {problem}")
        if draft.warning:
            warn(f"{draft.source}: {draft.warning}")
        if self._number_rows or (self._whole and draft.ids is not None):
            columns["row"] = np.arange(report.rows, report.rows + rejections.size)
        if (kept := rejections.kept()) is not None:
            columns = {name: column.take(kept) for name, column in columns.items()}
        size = len(next(iter(columns.values())))
        if (times := self._filled(columns.pop("time", None), size)) is not None:
            columns["time"] = times
        self._kept += size
        report.rows += rejections.size
        report.skipped.update(rejections.skipped)
        for name in columns.keys() & RATING_FIELDS:
            report.unknown_ratings += int(np.count_nonzero(np.isnan(columns[name])))
        batch = Batch(columns, self.names, bool(self._dated))
        return batch if batch.lineups is None else batch.with_lineups(batch.lineups)

    def _filled(self, times: Floats | None, size: int) -> Floats | None:
        """A game with no date takes that of the game before it; the first, of the one after."""
        if not size or (times is None and np.isnan(self._last_time)):
            return None
        if times is None:
            return np.full(size, self._last_time)
        if np.isnan(times.min()):
            known = ~np.isnan(times)
            first = times[known.argmax()] if np.isnan(self._last_time) else self._last_time
            if np.isnan(first):
                return None
            times = np.append(first, times[known]).take(np.cumsum(known))
        self._last_time = times[-1]
        return times
