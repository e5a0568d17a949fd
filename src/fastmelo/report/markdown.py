"""Markdown tables, in which users' names stay text."""

import re
import unicodedata
from collections.abc import Iterator

from fastmelo.errors import printable
from fastmelo.report import SIGNATURE

# What some dialect reads as markup, maths, a template, an emoji or a bare link. An underscore
# within a word is none of these.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~^${}:@]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", re.IGNORECASE)


def lines(columns: list[list[str]], textual: list[bool]) -> Iterator[str]:
    """Each column starts with its heading. Those that are not `textual` are set to the right."""
    rows = (f"| {' | '.join(map(_escaped, row))} |" for row in zip(*columns, strict=True))
    yield from (SIGNATURE, "", next(rows))
    yield "|" + "".join(":---|" if left else "---:|" for left in textual)
    yield from rows


def _escaped(text: str) -> str:
    """By character references, since dialects differ in what a backslash escapes."""
    if not text.isprintable():  # no reference may stand for a control character
        text = "".join(printable(c) if unicodedata.category(c) == "Cc" else c for c in text)
    text = _MARKUP.sub(lambda match: _reference(match[0]), text)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _reference(c) for c in text)


def _reference(character: str) -> str:
    return f"&#{ord(character)};"
