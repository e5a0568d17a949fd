"""Which columns state the result, and how they are to be weighed against each other."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from fastmelo.errors import LogError, a_few, quoted
from fastmelo.games.parse.rejections import Rejections
from fastmelo.games.results.evidence import Evidence
from fastmelo.games.results.statements import (
    DRAWN,
    EachSide,
    Points,
    Scoreline,
    Statement,
    WinnerNamed,
    best_of,
    explained,
)
from fastmelo.io.layout import doubts, unhinted, words
from fastmelo.io.layout.advice import spelled
from fastmelo.io.layout.notes import notes_in
from fastmelo.io.layout.pairs import UNPAIRED, Pair
from fastmelo.io.layout.points import find_points, pairs_about
from fastmelo.io.layout.sample import Sample
from fastmelo.io.layout.verdicts import (
    hints_at_result,
    names_a_winner,
    own_results,
    readings_of,
    scoreline,
)
from fastmelo.io.options import Options


class NoResultError(LogError):
    """No column can be taken for the result."""


class ResultFinder:
    """One decision about one sample."""

    def __init__(self, sample: Sample, players: Pair, options: Options, taken: set[str]) -> None:
        self._sample, self._players = sample, players
        self._wary = options.has_y
        self._given = explained(options.results or {})
        self._free = [n for n in sample.names if n not in taken and n not in players.columns]
        self._margin = sample.find(options.columns.get("margin", "margin"))
        self._size = len(sample[players.first]) if players.first in sample.names else 0

    @cached_property
    def _points(self) -> list[tuple[Pair, bool]]:
        return find_points(self._sample, self._players)

    def find(self, score: Any) -> Evidence:
        """`score` is the caller's option."""
        if isinstance(score, tuple) and len(score) == 2:
            points = Points(*(self._sample.require(name, "score") for name in score))
            return self._with_notes(Evidence(points=points), draws=False)
        winner_first = self._players.family is words.WINNER and not self._players.turned
        if score is True or (score is None and winner_first):
            return self._first_won(checked=score is None)
        if score is not None:
            return self._named(self._sample.require(score, "score"))
        return self._found()

    def has_a_result(self) -> bool:
        """Whether any column seems to state one, even if it cannot be read as it stands."""
        if self._points or self._verdicts():
            return True
        ways = unhinted.ways_to_read(self._sample, self._players, self._free, self._margin)
        paired = {pair.columns for pair in pairs_about(self._sample, self._players)}
        # A lone column of numbers is more likely a statistic, such as a likelihood of superiority.
        return any(
            self._sample.numbers(way) is None if isinstance(way, str) else way in paired
            for way in ways
        )

    def _first_won(self, checked: bool) -> Evidence:
        evidence = Evidence(first_won=True, checks_points=checked)
        hinted = (name for name in self._free if hints_at_result(name, UNPAIRED) is not None)
        lines = [scoreline(self._sample, name, self._players) for name in hinted]
        lines = [line for line in lines if line and _is_one_line(line)]
        evidence = self._with_notes(self._with_points(evidence, lines), draws=True)
        return replace(evidence, level_is_draw=self._level_is_draw(evidence))

    def _named(self, name: str) -> Evidence:
        values = self._sample.numbers(name) if name == self._margin else None
        if values is not None:
            return self._with_notes(Evidence(points=Points(name)), draws=False)
        statement, _ = self._reading(name)
        if isinstance(statement, Scoreline):
            return self._with_notes(Evidence(points=statement), draws=False)
        evidence = self._with_points(Evidence((statement,), checks_points=False), [])
        return self._with_notes(evidence, draws=not self._has_draws(evidence))

    def _found(self) -> Evidence:
        tried = self._verdicts()
        # Beside points, a column with many faults is something else, such as their difference.
        has_points = any(sure for _, sure in self._points)
        tolerated = self._size / (5 if has_points else 2)
        readable = [(s, failures) for s, failures in tried if failures <= tolerated]
        lines = [s for s, _ in readable if isinstance(s, Scoreline)]
        verdicts = [(s, n) for s, n in readable if s not in lines and not self._may_be_index(s)]
        verdicts.sort(key=lambda each: (self._is_blank(each[0]), each[1]))
        chosen = tuple(s for at, (s, failures) in enumerate(verdicts) if not (at and failures))
        evidence = self._with_points(Evidence(chosen), lines)
        if not chosen and evidence.points is None:
            return self._with_notes(self._last_resort(tried), draws=True)
        if not chosen and isinstance(evidence.points, Scoreline):
            doubts.check_side_of_line(self._sample, self._players, evidence.points)
        elif isinstance(evidence.points, Points):
            again = (replace(evidence, line=line) for line in lines if _is_one_line(line))
            evidence = next(filter(self._mostly_agrees, again), evidence)
        evidence = self._with_notes(evidence, draws=True)
        unexplained = evidence.blank_is_draw and evidence.points is None and "" not in self._given
        if unexplained and not self._has_draws(evidence):
            doubts.check_blanks(self._sample, evidence)
        return replace(evidence, level_is_draw=bool(chosen) and self._level_is_draw(evidence))

    def _verdicts(self) -> list[tuple[Statement, int]]:
        """Each column whose header hints at a result, read as well as it can be."""
        sample, players = self._sample, self._players
        points = self._points
        if players.family is words.WINNER:
            players, points = UNPAIRED, find_points(sample, UNPAIRED)
        both = [EachSide(*pair.columns) for pair in own_results(sample, players)]
        counted = {name for pair, _ in points for name in pair.columns}
        paired = counted.union(*(each.columns for each in both))
        ranks = {name: hints_at_result(name, players) for name in self._free if name not in paired}
        names = sorted((n for n in ranks if ranks[n] is not None), key=lambda n: ranks[n] or 0)
        return [*map(self._reading, names), *((each, each.failures(sample)) for each in both)]

    def _reading(self, name: str) -> tuple[Statement, int]:
        return best_of(readings_of(self._sample, name, self._players, self._given), self._sample)

    def _with_points(self, evidence: Evidence, lines: list[Any]) -> Evidence:
        """Points that need not decide are taken only if the sample bears them out."""
        found = [(Points(*p.columns), sure) for p, sure in self._points]
        found.sort(key=lambda each: self._is_blank(each[0]))
        choices = [*(c for c in found if c[1] or c is found[0]), *((line, False) for line in lines)]
        for points, sure in [*choices, *found]:
            trial = replace(evidence, points=points)
            if not evidence.verdicts and not evidence.first_won:
                will_do = sure or isinstance(points, Scoreline) or not self._wary
                return trial if will_do else evidence
            if isinstance(points, Scoreline) and evidence.verdicts and not points.in_sets:
                sure = self._mostly_agrees(trial)
            if sure or (not getattr(points, "in_sets", False) and self._agrees(trial)):
                return trial
        return evidence

    def _mostly_agrees(self, evidence: Evidence) -> bool:
        """A line that puts the winner first, or the other player, fails in half the rows."""
        line = evidence.line or evidence.points
        assert line is not None
        evidence.read(self._sample, rejections := Rejections(self._size))
        is_signed = (line.quietly(self._sample, self._size) < 0).any()
        return bool(is_signed and 3 * rejections.errors <= self._size)

    def _agrees(self, evidence: Evidence) -> bool:
        assert evidence.points is not None
        size = len(self._sample[evidence.points.columns[0]])
        checked, rejections = replace(evidence, checks_points=True), Rejections(size)
        scores = checked.read(self._sample, rejections)["score"]
        if rejections.errors or evidence.points.failures(self._sample):
            return False
        level = evidence.points.quietly(self._sample, size) == 0
        return bool(2 * np.count_nonzero(level & (scores != 0.5)) <= size)

    def _with_notes(self, evidence: Evidence, draws: bool) -> Evidence:
        used = {name for statement in evidence.statements for name in statement.columns}
        notes = [
            note for name in self._free if name not in used for note in notes_in(self._sample, name)
        ]
        if not draws:
            notes = [replace(note, tells_draws=False) for note in notes]
        blank_is_draw = any(
            isinstance(verdict, WinnerNamed | EachSide) or names_a_winner(verdict.columns[0])
            for verdict in evidence.verdicts
        )
        return replace(evidence, notes=tuple(notes), blank_is_draw=blank_is_draw)

    def _level_is_draw(self, evidence: Evidence) -> bool:
        if evidence.points is None or self._has_draws(evidence):
            return False
        # Winners whose points are all level had none recorded.
        return self._size < 3 or bool(evidence.points.quietly(self._sample, self._size).any())

    def _has_draws(self, evidence: Evidence) -> bool:
        """Whether the log has its own way to say that a game was drawn."""
        for verdict in evidence.verdicts:
            scores = verdict.quietly(self._sample, len(self._sample[verdict.columns[0]]))
            if (scores == 0.5).any() or verdict.columns[0].lower() == "ftr":
                return True
            lead = evidence.points.quietly(self._sample, len(scores)) if evidence.points else None
            if lead is not None and (np.isnan(scores) & (lead == 0)).any():
                return True
        return any(
            note.if_true == DRAWN or (note.quietly(self._sample, self._size) == DRAWN).any()
            for note in evidence.notes
        )

    def _is_blank(self, statement: Statement) -> bool:
        return not self._sample.first_values(statement.columns[0])

    def _may_be_index(self, statement: Statement) -> bool:
        return not self._given and doubts.may_be_index(self._sample, self._players, statement)

    def _last_resort(self, tried: list[tuple[Statement, int]]) -> Evidence:
        """A column of results that the reader will find fault with, or else what would work."""
        for statement, _ in tried:
            if self._may_be_index(statement):
                name = statement.columns[0]
                raise NoResultError(
                    f"0 and 1 in {quoted(name)} could be the first player's score, or say which"
                    f" player won; choose {spelled(score=name)} or"
                    f" {spelled(results={'0': 1, '1': 0})}"
                )
        if tallies := [name for name in self._free if unhinted.is_tally(self._sample, name)]:
            raise NoResultError(
                f"{a_few(tallies)} may be counts of games; name the first player's with wins=,"
                " draws= and losses=, or if a row is one game, name its result with score="
            )
        readable = list(
            unhinted.ways_to_read(self._sample, self._players, self._free, self._margin)
        )
        readings = {} if tried or self._wary else {way: self.find(way) for way in readable}
        if unrivalled := unhinted.unrivalled(self._sample, self._players, readings):
            return unrivalled
        ways = [spelled(score=way) for way in readable[:3]]
        single = [(s, failures) for s, failures in tried if len(s.columns) != 2]
        if single and not ways:
            return Evidence((min(single, key=lambda each: each[1])[0],))
        if single:
            name = single[0][0].columns[0]
            problem = f"{quoted(name)} holds {a_few(list(self._sample.counts(name)), 3)}"
            ways.append("results= to say what those mean")
        else:
            problem = f"no column of results among {self._sample}"
            ways = ways or ["score= to name it"]
            ways.append("score=True if the first player always won")
        raise NoResultError(f"{problem}; try {', or '.join(ways)}")


def _is_one_line(statement: Statement) -> bool:
    return isinstance(statement, Scoreline) and not statement.in_sets
