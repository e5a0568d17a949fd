"""Rating periods. They follow the calendar, so they do not depend on where a log is cut."""

import numbers
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError, quoted
from fastmelo.games.batch import Batch
from fastmelo.games.parse.dates import DAY
from fastmelo.games.parse.times import read_times
from fastmelo.models.parameters import real

SO_FAR = 0.5  # added to a period: its games are applied, but nobody counts as idle in it
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_SPANS = {"hour": 3600.0, "day": DAY, "week": 7 * DAY}
_FIRST_MONDAY = 4 * DAY  # 1970 began on a Thursday
_PLAINLY_SECONDS = 600  # on a dated log, a smaller bare number was probably meant as days


class Clock(NamedTuple):
    """How far a model has got."""

    games: int
    dated: bool | None
    last_time: float


@dataclass(frozen=True)
class Periods:
    length: float
    unit: str  # "months", "seconds", or "ticks": whatever the times are counted in
    origin: float = 0.0

    @classmethod
    def of(cls, period: Any) -> "Periods | None":
        if period is None:
            return None
        if isinstance(period, tuple | list) and len(period) == 2:
            periods, (times, dated) = cls.of(period[0]), read_times(period[1])
            if periods is None or periods.unit != "seconds" or not dated or np.isnan(times).any():
                raise ValueError('a period with a start looks like ("14D", "2025-01-05")')
            return replace(periods, origin=float(times[0]))
        if isinstance(period, numbers.Real) and not isinstance(period, np.timedelta64):
            return cls(real("period", period, 1e-9, 1e18), "ticks")
        if isinstance(period, str) and period in _MONTHS:
            return cls(_MONTHS[period], "months")
        named = isinstance(period, str) and period in _SPANS
        length = real("period", _SPANS[period] if named else seconds_in(period), 1e-6, 1e12)
        return cls(length, "seconds", 0.0 if length % _SPANS["week"] else _FIRST_MONDAY)

    def number(self, times: Floats, dated: bool | None) -> Floats:
        """The period of each time."""
        if self.unit != "ticks" and not dated:
            raise LogError("this period needs a log with dates; on an index, give it as a number")
        if self.unit == "ticks" and dated and self.length < _PLAINLY_SECONDS:
            raise LogError(
                f'period={self.length:g} is ambiguous on a log with dates; write "{self.length:g}D"'
                f' for days or "{self.length:g}s" for seconds'
            )
        if self.unit != "months":
            return np.floor((times - self.origin) / self.length)
        days = np.floor(times / DAY)
        first, last = days.min(initial=np.inf), days.max(initial=-np.inf)
        if 0 <= last - first < len(days):  # the calendar is slow, so ask it once for each day
            rows: Array = (days - first).astype(np.intp)
            return self._of_days(np.arange(first, last + 1))[rows]
        return self._of_days(days)

    def last(self, clock: Clock) -> float:
        """The period of the last game rated."""
        now = clock.games - 1.0 if clock.dated is None else clock.last_time
        return float(self.number(np.array([now]), clock.dated)[0]) if clock.games else 0.0

    def of_games(self, batch: Batch, clock: Clock, fixtures: bool) -> Floats:
        if batch.time is not None and not np.isnan(batch.time).any():
            return self.number(batch.time, batch.dated)
        if not fixtures and clock.dated is None:  # with no times, a length counts games
            return self.number(clock.games + np.arange(len(batch), dtype=float), None)
        return np.full(len(batch), self.last(clock) + SO_FAR * fixtures)

    def _of_days(self, days: Floats) -> Floats:
        months = days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")
        return np.floor(months.astype(np.float64) / self.length)


def seconds_in(span: Any) -> float:
    """The length of a timedelta, or of a string such as "14D"."""
    import pandas as pd

    try:
        if isinstance(span, str):
            if span.replace(".", "").isdigit():  # pandas would take it for nanoseconds
                raise ValueError
            span = re.sub(r"(?<![a-z])[dw]$", lambda unit: unit[0].upper(), span)
        return float(pd.Timedelta(span).total_seconds())
    except ValueError, TypeError:
        names = ", ".join(f'"{name}"' for name in (*_SPANS, *_MONTHS))
        raise ValueError(
            f'period must be {names} or a length such as "14D", not {quoted(span)}'
        ) from None
