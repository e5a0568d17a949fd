"""The options that every way of reading a log shares."""

import codecs
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any

from fastmelo.errors import LogError
from fastmelo.games.games import OPTIONAL_FIELDS

FIELDS = ("a", "b", "score", *OPTIONAL_FIELDS)
FORMATS = ("csv", "tsv", "pgn", "parquet", "arrow", "jsonl", "json", "xlsx")
SETTINGS = ("format", "encoding", "dayfirst", "where", "errors", "executor", "progress")


@dataclass(frozen=True)
class Options:
    columns: dict[str, Any] = field(default_factory=dict)  # by field: a name, False, or values
    format: str | None = None
    encoding: str | None = None
    dayfirst: bool | None = None
    where: Mapping[str, Any] | None = None
    errors: str = "raise"
    executor: Executor | None = None
    progress: bool | Callable[[int, int | None], None] | None = False
    # Set by the library, not by users:
    fixtures: bool = False  # keep every row, and read no result
    dated: bool | None = None  # whether the times must be dates, or must be an index
    unused: tuple[str, ...] = ()  # fields that the caller will not look at

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        if unknown := given.keys() - {*FIELDS, *SETTINGS}:
            known = ", ".join((*FIELDS, *SETTINGS))
            raise TypeError(f"unknown option {min(unknown)!r}; the options are {known}")
        options = cls(
            {name: given[name] for name in FIELDS if given.get(name) is not None},
            **{name: given[name] for name in SETTINGS if name in given},
        )
        if options.format == "ndjson":
            options = replace(options, format="jsonl")
        if options.format not in (None, *FORMATS):
            raise LogError(f"format must be one of {', '.join(FORMATS)}, not {options.format!r}")
        if options.errors not in ("raise", "skip"):
            raise LogError(f'errors must be "raise" or "skip", not {options.errors!r}')
        if options.where is not None and not isinstance(options.where, Mapping):
            raise LogError("where must map columns to a value, a set or a compiled regex")
        if options.encoding is not None:
            try:
                "".encode(options.encoding), codecs.lookup(options.encoding)
            except LookupError:
                raise LogError(f"unknown encoding {options.encoding!r}") from None
        return options

    def portable(self) -> "Options":
        """Without what cannot be sent to another process."""
        return replace(self, executor=None, progress=False)
