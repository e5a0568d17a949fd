"""One result from all that a log says about it."""

from dataclasses import dataclass

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.errors import quoted
from fastmelo.games.columns import Columns
from fastmelo.games.parse.numbers import has_gaps
from fastmelo.games.parse.rejections import SKIP_REMEDY, Reason, Rejections
from fastmelo.games.results.spellings import UNPLAYED
from fastmelo.games.results.statements import (
    AWARDED,
    DRAWN,
    ENDED,
    InColumn,
    Note,
    Points,
    Scoreline,
    Statement,
)

POINTS = ("points_a", "points_b")


@dataclass(frozen=True)
class Evidence:
    """The first statement that is not silent gives a row's result, and the others must agree."""

    verdicts: tuple[Statement, ...] = ()
    points: Points | Scoreline | None = None
    line: Scoreline | None = None  # the same points again
    notes: tuple[Note, ...] = ()
    first_won: bool = False  # in place of a verdict
    checks_points: bool = True  # not when the caller has said which column decides
    level_is_draw: bool = False  # the verdicts have no way to say so; if they had, a shoot-out
    blank_is_draw: bool = False  # in a game that was played out, as no winner is named
    target: Statement | None = None  # the caller's `y`, which must say the same
    keeps_points: bool = False
    gives_margins: bool = True

    @property
    def statements(self) -> list[Statement]:
        return [*self.verdicts, *filter(None, (self.points, self.line, *self.notes, self.target))]

    def read(self, table: Columns, rejections: Rejections) -> dict[str, Floats]:
        """The scores and, if there are points, the margins."""
        notes = [note.read(table, rejections) for note in self.notes]
        said = np.maximum.reduce(notes) if notes else None
        score = self._verdict(table, rejections)
        found = {}
        if self.points is not None:
            if score is None:
                lead = self.points.read(table, rejections)
                score = _score_of(lead)
            else:
                lead = self.points.quietly(table, rejections.size)
                if said is not None:
                    lead[(said == AWARDED) & ~np.isnan(score)] = np.nan
                score = self._with_points(score, lead, rejections)
            if self.line is not None:
                again = np.sign(self.line.quietly(table, rejections.size))
                rejections.reject(
                    np.abs(again - np.sign(lead)) > 0, self._conflict(self.line, self.points)
                )
            if self.gives_margins:
                found["margin"] = np.abs(lead)
            if self.keeps_points:
                first = self.points.of_first(table)
                found |= dict(zip(POINTS, (first, first - lead), strict=True))
        assert score is not None
        if said is not None:
            score[said == DRAWN] = 0.5
            if self.blank_is_draw:
                score[(said == ENDED) & np.isnan(score)] = 0.5
        if self.target is not None:
            target = self.target.quietly(table, len(score))
            target = _score_of(target) if isinstance(self.target, Scoreline) else target
            score = self._with_target(score, target, rejections)
        if has_gaps(score):
            rejections.reject(np.isnan(score), UNPLAYED)
        return found | {"score": score}

    def _verdict(self, table: Columns, rejections: Rejections) -> Floats | None:
        if not self.verdicts:
            return np.ones(rejections.size) if self.first_won else None
        score = self.verdicts[0].read(table, rejections)
        for verdict in self.verdicts[1:]:
            other = verdict.quietly(table, rejections.size)
            rejections.reject((score - 0.5) * (other - 0.5) < 0, self._conflict(verdict))
            score = np.where(np.isnan(score), other, score)
        return score

    def _with_points(self, score: Floats, lead: Floats, rejections: Rejections) -> Floats:
        if np.array_equal(score, implied := _score_of(lead)):
            return score
        if self.checks_points and self.points is not None:
            conflicts = ((score - 0.5) * lead <= 0) & (lead != 0)
            rejections.reject(conflicts, self._conflict(self.points))
        if self.level_is_draw:
            score[lead == 0] = 0.5
        return np.where(np.isnan(score), implied, score)

    def _with_target(self, score: Floats, target: Floats, rejections: Rejections) -> Floats:
        remedy = "leave y out, or give what decides as score=, a column's name or the values"
        reason = Reason("y contradicts the table's own result", remedy, fatal=True)
        rejections.reject((score != target) & ~np.isnan(score), reason)
        return target

    def _conflict(self, one: Statement, other: Statement | None = None) -> Reason:
        other = other or next(iter(self.verdicts), None)
        if other is None:
            problem = f"the loser has more in {_named(one)}; say score=True if the winner stands"
        else:
            problem = f"{_named(other)} against {_named(one)}; name what decides with score="
        return Reason("conflicting results", f"{problem}; {SKIP_REMEDY}")


def _score_of(lead: Floats) -> Floats:
    score: Floats = np.sign(lead)
    score *= 0.5
    score += 0.5
    return score


def _named(statement: Statement) -> str:
    names = statement.columns[:1] if isinstance(statement, InColumn) else statement.columns
    return " and ".join(map(quoted, names))
