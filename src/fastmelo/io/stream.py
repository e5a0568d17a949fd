"""Reading a log from any source, whole or as a stream."""

import copy
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from fastmelo.arrays import Array, Floats
from fastmelo.errors import NO_CONTESTS, EmptyLogError, LogError, OutOfOrderError, ignoring_warnings
from fastmelo.games.assembly import Assembly, Report
from fastmelo.games.batch import BATCH_GAMES, Batch, concatenate, gathered
from fastmelo.games.contests import Contests
from fastmelo.games.games import Games
from fastmelo.games.lineups import Lineups
from fastmelo.games.parse.names import Names
from fastmelo.games.schema import Draft
from fastmelo.games.tallies import require_order
from fastmelo.io.formats.memory import table_of
from fastmelo.io.formats.streams import held
from fastmelo.io.options import Options, ReadOptions
from fastmelo.io.order import in_time_order
from fastmelo.io.paths import File, drafts_of_files, expand, is_file, is_pipe, size_of
from fastmelo.io.progress import Progress


class Log:
    """A source of games with its options: what every model and analysis reads from."""

    def __init__(self, source: Any, y: Any = None, options: Options | None = None) -> None:
        self._options = options or Options()
        source = source if is_file(source) else held(source)
        several = isinstance(source, list | tuple) and len(source) > 0 and is_file(source[0])
        self.files: list[File] = []
        if several or is_file(source):
            if y is not None or (several and not all(map(is_file, source))):
                raise LogError("expected paths alone, or pairs of players as in [(a, b), ...]")
            self.files = [f for item in (source if several else [source]) for f in expand(item)]
        changed = (
            y is not None or self._options.columns or self._options.where or self._options.aliases
        )
        if isinstance(source, Contests) and changed:
            source = source.to_frame()
        self._games = source if isinstance(source, Games | Contests) and not changed else None
        self._source, self._y = source, y
        self._starts = [_start_of(file) for file in self.files]
        self._last_pass: list[Report] = []  # shared with this log's variants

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

    @property
    def can_repeat(self) -> bool:
        """Whether it can be read again."""
        return None not in self._starts

    @property
    def name(self) -> int:
        """A hash of its files' names, or 0 if it has none."""
        return zlib.crc32(b"/".join(os.fsencode(f.name) for f in self.files if isinstance(f, Path)))

    @contextmanager
    def working(self) -> Iterator[Callable[[float], None]]:
        """Show long work on the games as reading is shown. Yields what takes the share done."""
        with closing(Progress(self._options.progress, 100)) as progress:
            yield lambda share: progress.advance(int(100 * share))
            progress.advance(100)

    def variant(self, **changes: Any) -> "Log":
        """The same log, read with other options."""
        other = copy.copy(self)
        other._options = replace(self._options, **changes)
        return other

    def batches(self, number_rows: bool = False, whole: bool = False) -> Iterator[Batch]:
        """The games in input order; if asked, with the row that each came from.

        A caller that will hold the `whole` log lets the rows of a contest stand anywhere.
        """
        return map(self._as_wanted, self._batches(number_rows, whole))

    def _as_wanted(self, batch: Batch) -> Batch:
        """Contests of two single players will do for anyone."""
        if self._options.needs_order and not self._options.fixtures:
            require_order(batch)
        if self._options.contests or (lineups := batch.lineups) is None:
            return batch
        if len(lineups.members) > 2 * len(batch):
            raise LogError(NO_CONTESTS)
        return batch.without_lineups()

    def _batches(self, number_rows: bool, whole: bool) -> Iterator[Batch]:
        if self._games is not None:
            yield from self._batches_of_games(self._games)
            return
        options = self._options
        sizes = [size_of(file) for file in self.files]
        progress = Progress(options.progress, None if None in sizes else sum(filter(None, sizes)))
        try:
            names, files = self._open(progress)
            dated = options.dated
            if isinstance(self._source, Games) and "time" not in options.columns:
                dated = self._source._batch.dated
            assembly = Assembly(
                names, options.errors == "skip", options.dayfirst, dated, number_rows, whole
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
        if self._games is not None:
            next(self._batches_of_games(self._games), None)
            return self._as_wanted(self._games._batch)
        return concatenate(list(self.batches(number_rows, whole=True)))

    def has_contests(self) -> bool:
        """Whether its first games have teams or many sides."""
        with ignoring_warnings():
            try:
                return (
                    next(self.variant(contests=True, progress=False).batches()).lineups is not None
                )
            except OutOfOrderError:  # the rows of its contests are scattered
                return True

    def games(self) -> Games:
        return Games._of(self.whole(), self.skipped)

    def rows_of_games(self) -> Array | None:
        """After a whole pass: the row that each game came from, or None if no row was skipped."""
        if self.report.rows == self.report.games and not self.report.has_tallies:
            return None
        return self.whole(number_rows=True).columns["row"]

    def in_input_order(self, values: Floats, order: Array | None) -> Floats:
        """After a whole pass: from a row for each game, in this `order`, to the caller's rows.

        A table in memory gets NaN for each row that was not a game.
        """
        if self.report.has_tallies or (self._games and "tally" in self._games._batch.columns):
            raise LogError("counted games have no order to predict them in; fit, and then predict")
        places = order
        if self.in_memory and (rows := self.rows_of_games()) is not None:
            places = rows if order is None else rows[order]
        if places is None:
            return values
        placed = np.full(
            (self.report.rows if self.in_memory else len(values), values.shape[1]), np.nan
        )
        placed[places] = values
        return placed

    def by_row(self, values: Floats, lineups: Lineups, order: Array | None = None) -> Floats:
        """As `in_input_order`, from a row for each member. A row of two teams gets the first's."""
        if lineups.rows is None:
            return self.in_input_order(values[lineups.starts[:-1]], order)
        if self.files or self._games is not None:
            return values[np.argsort(lineups.rows)]
        placed = np.full((self.report.rows, values.shape[1]), np.nan)
        placed[lineups.rows] = values
        return placed

    def replay[Result](self, consume: Callable[[Iterable[Batch]], Result]) -> Result:
        """Give `consume` the games in time order, from the start again if they must be sorted.

        Small files are joined, since every batch has a fixed cost.
        """
        try:
            return consume(gathered(in_time_order(self.batches()), BATCH_GAMES // 4))
        except OutOfOrderError:
            if not self.can_repeat:
                raise
        return consume(self.whole().sorted().pieces())

    def _batches_of_games(self, games: Games | Contests) -> Iterator[Batch]:
        if not len(games) and not self._options.fixtures:
            raise EmptyLogError("the log is empty")
        report = Report(len(games), len(games))
        report.skipped.update(games.skipped)
        self._last_pass[:] = [report]
        return games._batch.pieces()

    def _open(self, progress: Progress) -> tuple[Names, Iterable[Iterable[Draft]]]:
        names, source = self._options.new_names(), self._source
        if self.files:
            self._rewind()
            return names, drafts_of_files(self.files, self._options, names, progress)
        if isinstance(source, list) and source and isinstance(source[0], dict) and self._y is None:
            from fastmelo.io.formats.json import record_drafts

            return names, [record_drafts(source, self._options, names)]
        table, schema = table_of(source, self._y, self._options)
        names = table.names_for(schema, names)
        drafts = table.drafts(schema, names)
        return names, [progress.through(drafts, table.size, lambda draft: draft.rejections.size)]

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
    if is_pipe(underlying):
        return None
    return file.tell() if getattr(underlying, "seekable", bool)() else None


class GameStream:
    """A log that is read as it is iterated over, in batches of `Games` in time order.

    `stream_games` makes one. It may be iterated again, or given to anything that takes a log.

    Attributes
    ----------
    skipped : dict
        Rows left out so far, by reason.

    Examples
    --------
    >>> import fastmelo as fm
    >>> stream = fm.stream_games([("ann", "bo", "1-0"), ("bo", "cy", "*")])
    >>> sum(len(games) for games in stream), stream.skipped
    (1, {'no result': 1})
    """

    _log: Log

    def __iter__(self) -> Iterator[Games]:
        return map(Games._of, in_time_order(self._log.batches()))

    @property
    def skipped(self) -> dict[str, int]:
        """Rows left out so far, by reason."""
        return self._log.skipped


def open_log(source: Any, y: Any, options: Mapping[str, Any], **internal: Any) -> Log:
    """The log behind any argument that stands for one."""
    source = source._log if isinstance(source, GameStream) else source
    if not isinstance(source, Log):
        return Log(source, y, replace(Options.of(options), **internal))
    if y is not None or options:
        raise LogError("a stream has its results and its options already")
    return source.variant(**internal)


def stream_games(source: Any, **options: Unpack[ReadOptions]) -> GameStream:
    """Open a log to be read lazily, in time order and in bounded memory.

    Parameters
    ----------
    source : log
        Anything that `read_games` takes.
    **options
        See `ReadOptions`.

    Returns
    -------
    GameStream
        An iterable of `Games`.

    Examples
    --------
    >>> import fastmelo as fm
    >>> [len(games) for games in fm.stream_games(fm.datasets.league(200_000))]
    [131072, 68928]
    """
    stream = GameStream()
    stream._log = open_log(source, None, options)
    return stream


def read_games(source: Any, **options: Unpack[ReadOptions]) -> Games:
    """Read a whole log, in input order.

    Parameters
    ----------
    source : log
        A path, a glob, a list of paths, a binary file object or `"-"` for stdin; a pandas, polars,
        pyarrow or NumPy table; a dict of columns; or a list of rows or dicts. Files may be CSV,
        PGN, Parquet, Arrow, JSON, JSON Lines or xlsx, compressed or not.
    **options
        See `ReadOptions`. An ordinary log needs none.

    Returns
    -------
    Games
        The playable games; its `skipped` counts the other rows.

    Raises
    ------
    fastmelo.errors.LogError
        If the log is malformed or ambiguous. The message names the place and the remedy.

    Examples
    --------
    >>> import io
    >>> import fastmelo as fm
    >>> fm.read_games(io.BytesIO(b"White,Black,Result\\nann,bo,1-0\\nbo,cy,1/2-1/2"))
    <Games: 2 games of 3 players>
    """
    return open_log(source, None, options).games()


def read_contests(source: Any, **options: Unpack[ReadOptions]) -> Contests:
    """Read a whole log of teams, or of games with many sides.

    Parameters
    ----------
    source : log
        Anything that `read_games` takes. It has a row for each player of a game, with `game`,
        `player`, `rank` and perhaps `team`; or a row for each game, with several columns or a list
        for each of two sides.
    **options
        See `ReadOptions`.

    Returns
    -------
    Contests
        The playable games.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.read_contests({"race": [1, 1, 1], "driver": ["ann", "bo", "cy"], "place": [2, 1, 3]})
    <Contests: 1 games of 3 players>
    """
    log = open_log(source, None, options, contests=True, needs_order=True)
    return Contests._of(log.whole(), log.skipped)
