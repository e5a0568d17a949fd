"""Dates that a log keeps as numbers, which only its header shows to be dates."""

from typing import Literal

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.games.columns import Column, distinct
from fastmelo.games.parse.dates import DAY
from fastmelo.games.parse.numbers import number, read_optional, tidy

type Calendar = Literal["serial", "year last", "parts"]

_SERIAL_1970 = 25_569  # spreadsheets count days from the end of 1899


def as_dates(calendar: Calendar, column: Column, *parts: Column) -> Column:
    """The column as the reader of times takes it. `parts` are a year's month and day."""
    if calendar == "parts":
        codes, texts = distinct(column)
        for part in parts:
            more, spelled = distinct(part)
            pairs, joined = np.unique(codes.astype(int) * len(spelled) + more, return_inverse=True)
            codes = joined.astype(np.int32)
            earlier, own = np.divmod(pairs, len(spelled))
            texts = [_joined(texts[i], spelled[j]) for i, j in zip(earlier, own, strict=True)]
        return Text.of(f"{text}." if text.isdigit() else text for text in texts).take(codes)
    if calendar == "serial" and not np.isnan(days := read_optional(column)).any():
        seconds = np.rint((np.clip(days, -1e7, 1e7) - _SERIAL_1970) * DAY)
        return seconds.astype("datetime64[s]")
    codes, texts = distinct(column)
    return Text.of(map(_from_serial if calendar == "serial" else _year_last, texts)).take(codes)


def _joined(start: str, part: str) -> str:
    return f"{start.strip()}-{part.strip()}" if start.strip() and part.strip() else start


def _from_serial(text: str) -> str:
    if (days := number(tidy(text))) is None or abs(days) > 1e7:
        return text
    return str(np.datetime64(round((days - _SERIAL_1970) * DAY), "s"))


def _year_last(text: str) -> str:
    digits = text.strip().zfill(8)  # a spreadsheet drops the zero of 01022024
    return f"{digits[:2]}/{digits[2:4]}/{digits[4:]}" if text.strip().isdigit() else text
