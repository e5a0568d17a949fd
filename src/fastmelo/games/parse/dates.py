"""The spellings of a date."""

import math
import re
import warnings
from datetime import date
from functools import lru_cache

from fastmelo._core.text.numbers import ZONES
from fastmelo.games.parse.numbers import MISSING, tidy

DAY = 86_400.0
UNREADABLE = math.inf
_LATEST_YEAR = date.today().year + 10  # of two digits: fixtures are set years ahead, not decades
_EPOCH = date(1970, 1, 1).toordinal()

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-./](\d\d?|\?\?)(?:[-./](\d\d?|\?\?))?)?\.?", re.ASCII)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)[-./ ] ?(\d\d?)[-./ ] ?(\d{4}|\d\d)", re.ASCII)
_SHORT_YEAR = re.compile(r"(\d\d?[-/ ][a-z]{3,}[-/ ]|[a-z]{3,} \d\d?,? )(\d\d)", re.ASCII)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_ZONE = re.compile(rf"\b({'|'.join(ZONES)})\b")
# How each month begins in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = """jan|jän|ene|gen f[eé][bv] m[aä]r|mrz|maa|mrt a[pbv]r ma[ygi]|mei jun|juin|giu
jul|juil|lug aug|ago|ao[uû] se[pt] o[cktu]t nov d[eéi][cz]"""
_DAY_MONTH_YEAR = re.compile(r"(\d\d?)\.? (?:de )?([^\W\d]{3,10})\.? (?:de )?(\d{4})")
_HAS_YEAR = re.compile(r"\d{4}")
_NAMES_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|^\d{4}|^\d\d?\D\d{4}$")


def _seconds(year: int, month: int, day: int) -> float:
    try:
        return (date(year, month, day).toordinal() - _EPOCH) * DAY
    except ValueError:
        return UNREADABLE


def _full_year(year: int) -> int:
    return _LATEST_YEAR - (_LATEST_YEAR - year) % 100


def has_short_year(spelling: str) -> bool:
    return not _HAS_YEAR.search(spelling)


@lru_cache(maxsize=1 << 17)  # three centuries of days
def read_date(spelling: str) -> tuple[float, float]:
    """Epoch seconds if the day comes before the month, and if it comes after.

    NaN stands for no date, and UNREADABLE for something that is not one.
    """
    text = _WEEKDAY.sub("", tidy(spelling).rstrip(","))
    if text in MISSING or text.startswith(("??", "0000")) or "?" in text[:4]:
        return math.nan, math.nan
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if len(match[3]) == 2:
            year = _full_year(year)
        return _seconds(year, second, first), _seconds(year, first, second)
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        year, month, day = (int(part) if part and part.isdigit() else 0 for part in match.groups())
        seconds = _seconds(year, month or 1, (month and day) or 1)
    elif match := _DAY_MONTH_YEAR.fullmatch(text):
        seconds = _seconds(int(match[3]), _month_named(match[2]), int(match[1]))
    elif (match := _SHORT_YEAR.fullmatch(text)) and _NAMES_MONTH.search(text):
        seconds = _read_with_pandas(f"{match[1]}{_full_year(int(match[2]))}")
    elif _HAS_YEAR.search(text) and _NAMES_MONTH.search(text) and len(text) < 80:
        seconds = _read_with_pandas(_ZONE.sub(_as_offset, spelling.strip(" ,")))
    else:
        seconds = UNREADABLE
    return seconds, seconds


def _month_named(name: str) -> int:
    """From 1, or 0 for none."""
    starts = enumerate(_MONTHS.split(), 1)
    return next((month for month, start in starts if re.match(start, name)), 0)


def _as_offset(zone: re.Match[str]) -> str:
    return f"{ZONES[zone[0]]:+03}00"


def _read_with_pandas(text: str) -> float:
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore"):
            return pd.Timestamp(text).timestamp()
    except ValueError, OverflowError:
        return UNREADABLE
