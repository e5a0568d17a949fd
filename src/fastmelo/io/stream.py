"""Reading a log from any source, whole or as a stream."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fastmelo.errors import EmptyLogError, LogError, OutOfOrderError
from fastmelo.games.assembly import Assembly, Report
from fastmelo.games.batch import Batch, concatenate
from fastmelo.games.games import Games
from fastmelo.games.plan import Draft
from fastmelo.games.players import Names
from fastmelo.io.memory import table_of
from fastmelo.io.options import Options
from fastmelo.io.order import in_time_order
from fastmelo.io.paths import File, drafts_of_files, expand, is_file, size_of
from fastmelo.io.progress import Progress

Result = TypeVar("Result")


class GameStream:
    """A log that is read as it is iterated over: batches of `Games` in time order."""

    def __init__(self, source: Any, y: Any = None, options: Options | None = None) -> None:
        self._options = options or Options()
        if isinstance(source, Iterator) and not is_file(source) and not hasattr(source, "schema"):
            source = list(source)
        several = isinstance(source, list | tuple) and len(source) > 0 and is_file(source[0])
        self.files: list[File] = []
        if several or is_file(source):
            if y is not None or (several and not all(map(is_file, source))):
                raise LogError("expected paths alone, or pairs of players as in [(a, b), ...]")
            self.files = [f for item in (source if several else [source]) for f in expand(item)]
        elif isinstance(source, Games) and (
            y is not None or self._options.columns or self._options.where
        ):
            source = source.to_frame()
        self._source, self._y = source, y
        self._starts = [_start_of(file) for file in self.files]
        self._last_pass: list[Report] = []  # shared with this stream's variants

    def __iter__(self) -> Iterator[Games]:
        return map(Games.of, in_time_order(self.batches()))

    @property
    def report(self) -> Report:
        """Counts from the latest pass, as far as it has gone."""
        return self._last_pass[0] if self._last_pass else Report()

    @property
    def skipped(self) -> dict[str, int]:
        """Rows left out so far, by reason."""
        return dict(self.report.skipped)

    @property
    def in_memory(self) -> bool:
        return not self.files

    def variant(self, **changes: Any) -> "GameStream":
        """The same log, read with other options."""
        other = copy.copy(self)
        other._options = replace(self._options, **changes)
        return other

    def batches(self, number_rows: bool = False) -> Iterator[Batch]:
        """The games in input order; if asked, with the row that each came from."""
        if isinstance(self._source, Games):
            yield from self._batches_of_games(self._source)
            return
        options = self._options
        sizes = [size_of(file) for file in self.files]
        progress = Progress(options.progress, None if None in sizes else sum(filter(None, sizes)))
        try:
            names, files = self._open(progress)
            assembly = Assembly(
                names, options.errors == "skip", options.dayfirst, options.dated, number_rows
            )
            self._last_pass[:] = [assembly.report]
            yield from assembly.batches(files, allow_empty=options.fixtures)
        except EmptyLogError as error:
            if len(self.files) == 1 and isinstance(self.files[0], Path):
                raise EmptyLogError(f"{self.files[0]}: {error}") from None
            raise
        finally:
            progress.close()
        if not options.fixtures:
            assembly.warn_of_case_variants()

    def whole(self, number_rows: bool = False) -> Batch:
        if isinstance(self._source, Games):
            next(self._batches_of_games(self._source), None)
            return self._source.batch
        return concatenate(list(self.batches(number_rows)))

    def replay(self, consume: Callable[[Iterable[Batch]], Result]) -> Result:
        """Give `consume` the games in time order, from the start again if they must be sorted."""
        try:
            return consume(in_time_order(self.batches()))
        except OutOfOrderError:
            if None in self._starts:
                raise
        return consume(self.whole().sorted().pieces())

    def _batches_of_games(self, games: Games) -> Iterator[Batch]:
        if not len(games) and not self._options.fixtures:
            raise EmptyLogError("the log is empty")
        report = Report(len(games), len(games))
        report.skipped.update(games.skipped)
        self._last_pass[:] = [report]
        return games.batch.pieces()

    def _open(self, progress: Progress) -> tuple[Names, Iterable[Iterable[Draft]]]:
        names, source = Names(), self._source
        if self.files:
            self._rewind()
            return names, drafts_of_files(self.files, self._options, names, progress)
        if isinstance(source, list) and source and isinstance(source[0], dict) and self._y is None:
            from fastmelo.io.json import record_drafts

            return names, [record_drafts(source, self._options, names)]
        table, plan = table_of(source, self._y, self._options)
        names = table.names_for(plan)
        return names, [
            progress.through(
                table.drafts(plan, names), table.size, lambda draft: draft.verdicts.size
            )
        ]

    def _rewind(self) -> None:
        for file, start in zip(self.files, self._starts, strict=True):
            if start is None and self._last_pass:
                raise LogError("a pipe can be read only once; keep its games with read_games")
            if start is not None and not isinstance(file, Path):
                file.seek(start)


def _start_of(file: File) -> int | None:
    """Where to read a file from again, or None if it cannot be."""
    if isinstance(file, Path):
        return 0 if file.is_file() else None
    underlying = getattr(file, "fileobj", None) or file  # gzip claims it can seek in a pipe
    return file.tell() if getattr(underlying, "seekable", bool)() else None


def open_log(source: Any, y: Any, options: dict[str, Any], **internal: Any) -> GameStream:
    """The stream behind any argument that stands for a log."""
    if not isinstance(source, GameStream):
        return GameStream(source, y, replace(Options.of(options), **internal))
    if y is not None or options:
        raise LogError("a stream has its results and its options already")
    return source.variant(**internal)


def stream_games(source: Any, **options: Any) -> GameStream:
    """A log as batches of `Games` in time order, read lazily and in bounded memory.

    It takes the sources and options of `read_games`, and may be iterated more than once.
    """
    return open_log(source, None, options)


def read_games(source: Any, **options: Any) -> Games:
    """Read a whole log, in input order.

    Parameters
    ----------
    source
        A path, a glob, a list of paths, a binary file object, `"-"` for stdin, or a pandas,
        polars, pyarrow or NumPy table. Files may be CSV, PGN, Parquet, Arrow, JSON, JSON Lines
        or xlsx, compressed or not.
    a, b, score, time, weight, neutral, margin, season, group, rating_a, rating_b : str
        The column for a field, where its header is not recognised. False ignores a field.
    format, encoding : str
    dayfirst : bool
        Whether 03/04/2024 is in April. Needed only if no date in the file settles it.
    where : mapping
        Keeps the games whose column has a value, is in a set or matches a compiled regex.
    errors : "raise" or "skip"
    executor : concurrent.futures.Executor
        Parses files, and ranges of a large file. By default, threads do.
    progress : bool or callable
        True draws a bar; a callable is given the amount done and the total.
    """
    log = open_log(source, None, options)
    return Games.of(log.whole(), log.skipped)
