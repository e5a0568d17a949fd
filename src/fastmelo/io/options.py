"""The options that every way of reading a log shares."""

import codecs
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal, get_args

from fastmelo.errors import LogError
from fastmelo.games.columns import spell
from fastmelo.games.fields import FIELDS, CountFields, MemberFields, OptionalFields, RequiredFields
from fastmelo.games.parse.names import NameCodes, Names, resolved_aliases

Format = Literal["csv", "tsv", "pgn", "parquet", "arrow", "jsonl", "ndjson", "json", "xlsx"]
FORMATS: tuple[str, ...] = get_args(Format)


class ReadOptions(RequiredFields, CountFields, OptionalFields, MemberFields, total=False):
    """The keywords that every function which reads a log accepts.

    A field is given as the name of its column, PGN tag or dotted JSON path. False ignores an
    optional field. For a table in memory it may also be the values themselves.

    Attributes
    ----------
    a, b : str, tuple of str or array-like
        The first and the second player, or the columns of each team's members.
    score : str, pair of str, True or array-like
        The result; two columns of points; or True if the first player won every game.
    wins, draws, losses : str, False or array-like
        In place of a score, where a row counts a pair's games: how many the first player won, drew
        and lost. `draws` is optional. Models that rate games in order refuse such a log.
    time : str, False or array-like
        Dates, times or an index. False keeps the input order.
    weight : str, False or array-like
        How much each game counts.
    neutral : str, bool or array-like
        Where the first player has no advantage. A bool holds for all games of a log with sides.
    margin : str, False or array-like
        The gap in points.
    season : str, False or array-like
        A label that changes when a new season starts.
    context : str, False or array-like
        Where or how a game was played, if some players are better there: a surface or a map.
    group : str or array-like
        A label shared by games that are not independent, such as those of one prompt.
    game : str or array-like
        An id for each game, by which it counts once however often it is given.
    rating_a, rating_b : str, False or array-like
        The ratings that the log states for the players before the game.
    player, team, rank : str or array-like
        For a log with a row for each player of each `game`: who, on which side, and in which place.
        `score` names points in place of a rank, and `team=False` has everyone play alone.
    results : mapping
        The first player's score for each spelling of a result that is not understood, or that
        means something else here. None stands for no game.
    header : bool
        False if the first row is a game. Columns then go by number, from 0.
    format : {"csv", "tsv", "pgn", "parquet", "arrow", "jsonl", "json", "xlsx"}
        Needed only where a file's name and first bytes mislead.
    encoding : str
        For text that is not UTF-8.
    dayfirst : bool
        Whether 03/04/2024 is in April. Needed only if no date in the file settles it.
    where : mapping
        Keeps the games whose column has a value, is in a set or matches a compiled regex.
    aliases : mapping
        From other spellings of a player to the name that is meant.
    exclude : list
        Players whose games are left out.
    errors : {"raise", "skip"}
        Whether a bad row stops the reading, or is left out and counted.
    executor : concurrent.futures.Executor
        Parses files, and ranges of a large file. By default, threads do.
    progress : bool or callable
        True draws a bar; a callable is given the amount done and the total.

    Examples
    --------
    >>> import fastmelo as fm
    >>> options: fm.ReadOptions = {"a": "red", "b": "blue", "score": ("x", "y")}
    >>> fm.read_games({"red": ["ann"], "blue": ["bo"], "x": [1], "y": [3]}, **options).margin
    array([2.])
    """

    results: Mapping[Any, float | None] | None
    header: bool
    format: Format | None
    encoding: str | None
    dayfirst: bool | None
    where: Mapping[str, Any] | None
    aliases: Mapping[Any, Any] | None
    exclude: Iterable[Any] | None
    errors: Literal["raise", "skip"]
    executor: Executor | None
    progress: bool | Callable[[int, int | None], None] | None


SETTINGS = tuple(name for name in ReadOptions.__annotations__ if name not in FIELDS)


@dataclass(frozen=True)
class Options:
    """`ReadOptions` once checked, with what the library itself asks of a reading."""

    columns: dict[str, Any] = field(default_factory=dict)  # by field: a name, False, or values
    results: Mapping[str, float | None] | None = None
    header: bool = True
    format: str | None = None
    encoding: str | None = None
    dayfirst: bool | None = None
    where: Mapping[str, Any] | None = None
    aliases: Mapping[str, str | None] = field(default_factory=dict)  # None for a player left out
    errors: str = "raise"
    executor: Executor | None = None
    progress: bool | Callable[[int, int | None], None] | None = False
    # Set by the library, not by users:
    fixtures: bool = False  # keep every row, and read no result
    dated: bool | None = None  # whether the times must be dates, or must be an index
    uses: tuple[str, ...] = tuple(FIELDS)  # what to read besides the fields that always are
    extras: tuple[str, ...] = ()  # other columns to read as numbers, NaN where they have none
    extras_option: str = "covariates"  # the caller's name for them
    contests: bool = False  # whether teams and many sides will do
    needs_order: bool = False  # so counts of games will not do
    may_lack: tuple[str, ...] = ()  # required fields that the caller can do without
    keeps_points: bool = False  # each player's, beside the margin, to be shown
    has_y: bool = False  # so a doubtful column is more likely a feature than the result
    checks_y: bool = True  # against a table's own results; else y is another model's target

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        if unknown := given.keys() - {*FIELDS, *SETTINGS}:
            known = ", ".join((*FIELDS, *SETTINGS))
            raise TypeError(f"unknown option {min(unknown)!r}; the options are {known}")
        columns = {name: given[name] for name in FIELDS if given.get(name) is not None}
        if given.get("header", True) not in (True, False):
            raise LogError("header must be True or False")
        options = cls(
            columns if given.get("header", True) else _numbered(columns),
            **{
                name: given[name]
                for name in SETTINGS
                if name in given and name not in ("aliases", "exclude", "results")
            },
            aliases=resolved_aliases(given.get("aliases"), given.get("exclude")),
            results=_checked_results(given.get("results")),
        )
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
        if options.where and not options.header:
            return replace(options, where={str(key): v for key, v in options.where.items()})
        return options

    def wants(self, name: str) -> bool:
        """Whether a field should be read, if the log has it."""
        about = FIELDS[name]
        ignored = isinstance(self.columns.get(name), bool) or (self.fixtures and about.of_result)
        return not ignored and (about.always or name in self.uses)

    def new_names(self) -> Names:
        """Fixtures keep every row, so nobody is left out of them."""
        aliases = {old: new for old, new in self.aliases.items() if new or not self.fixtures}
        return Names(NameCodes(aliases, of_players=not self.fixtures))

    def portable(self) -> "Options":
        """Without what cannot be sent to another process."""
        return replace(self, executor=None, progress=False)


def _numbered(columns: dict[str, Any]) -> dict[str, Any]:
    """With no header, a column's name is its number."""

    def named(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(named, value))
        return str(value) if type(value) is int else value

    return {field: named(value) for field, value in columns.items()}


def _checked_results(results: Any) -> dict[str, float | None] | None:
    if not results:
        return None
    if not isinstance(results, Mapping) or not all(
        score is None or (isinstance(score, Real) and 0 <= float(score) <= 1)
        for score in results.values()
    ):
        raise LogError("results= must map spellings to a score from 0 to 1, or to None")
    return {str(spell(text)): None if s is None else float(s) for text, s in results.items()}
