"""A log's headers and first rows, from which its layout is decided."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Floats
from fastmelo.errors import LogError, a_few, quoted
from fastmelo.games.columns import Column, distinct
from fastmelo.games.parse.numbers import MISSING, read_optional, tidy
from fastmelo.games.results.spellings import squeezed

MOSTLY = 0.9  # of a column's values, when a few may be slips
_FLAGS = frozenset(("0", "1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n", "x"))


def told_apart(names: Iterable[str]) -> list[str]:
    """Headers, with its place after each that is repeated."""
    names = list(names)
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({at})" for at, name in enumerate(names)]


class Header:
    """Column names, found whatever their case, spaces and underscores."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._by_key: dict[str, list[str]] = {}
        for name in self.names:
            self._by_key.setdefault(squeezed(name), []).append(name)

    def find(self, name: Any) -> str | None:
        matches = self._by_key.get(squeezed(name), []) if isinstance(name, str) else []
        return name if matches and name in matches else next(iter(matches), None)

    def require(self, name: Any, option: str) -> str:
        if not isinstance(name, str):
            raise LogError(
                f"{option}= must be the name of a column, or with header=False its number"
            )
        if (found := self.find(name)) is None:
            raise LogError(f"{option}= names {quoted(name)}, but the columns are {self}")
        return found

    def __str__(self) -> str:
        return (
            a_few([name for name in self.names if name and not name.startswith(" (")], 20)
            or "missing"
        )


class Sample(Header):
    """A column is fetched only if it is asked about."""

    def __init__(self, names: Iterable[str], fetch: Callable[[str], Column]) -> None:
        super().__init__(names)
        self._fetch = fetch
        self._columns: dict[str, Column] = {}
        self._firsts: dict[tuple[str, int], list[str]] = {}
        self._counts: dict[str, Counter[str]] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._fetch(name)
        return self._columns[name]

    def without(self, names: Iterable[str]) -> "Sample":
        hidden = set(names)
        return Sample((name for name in self.names if name not in hidden), self.__getitem__)

    def counts(self, name: str) -> Counter[str]:
        """How often each tidy spelling occurs, blanks apart."""
        if name not in self._counts:
            codes, spellings = distinct(self[name])
            counts = self._counts[name] = Counter()
            for spelling, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
                if (text := tidy(spelling)) not in MISSING:
                    counts[text] += count
        return self._counts[name]

    def first_values(self, name: str, count: int = 5) -> list[str]:
        """Enough to rule a column out cheaply."""
        column = self[name]
        if (name, count) not in self._firsts:
            spellings = distinct(column.take(np.arange(min(len(column), 10 * count))))[1]
            known = (text for text in spellings if tidy(text) not in MISSING)
            self._firsts[name, count] = list(islice(known, count))
        return self._firsts[name, count]

    def holds(self, name: str, test: Callable[[str], Any]) -> bool:
        """Whether there are values, and nearly all pass."""
        if not any(test(tidy(text)) for text in self.first_values(name)):
            return False
        counts = self.counts(name)
        return sum(count for text, count in counts.items() if test(text)) >= MOSTLY * counts.total()

    def numbers(self, name: str) -> Floats | None:
        """The column's numbers, if that is what nearly all of its values are."""
        column = self[name]
        if isinstance(column, Text):
            head = Text.of(self.first_values(name))
            if len(head) and np.isnan(read_optional(head)).all():
                return None
        elif column.dtype.kind == "M":
            return None
        values = read_optional(column)
        known: Floats = values[~np.isnan(values)]
        if len(known) < MOSTLY * len(values) and len(known) < MOSTLY * self.counts(name).total():
            return None
        return known if len(known) else None

    def holds_a_number(self, name: str) -> bool:
        return not np.isnan(read_optional(self[name])).all()

    def is_flag(self, name: str) -> bool:
        return {tidy(text) for text in self.first_values(name)} <= _FLAGS and (
            self.counts(name).keys() <= _FLAGS
        )
