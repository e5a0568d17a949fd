"""Deciding which column is what, once for a file, from its header and first rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from fastmelo.errors import LogError, quoted
from fastmelo.games.columns import Column
from fastmelo.games.fields import COUNT_FIELDS, EXTRA, FIELDS, PLAYER_FIELDS, RATING_FIELDS
from fastmelo.games.parse.numbers import number, tidy
from fastmelo.games.schema import Schema
from fastmelo.io.layout import words
from fastmelo.io.layout.advice import spelled
from fastmelo.io.layout.contests import (
    Teams,
    checked_members,
    columns_named,
    find_members,
    find_teams,
    holds_lists,
    without_finishing_times,
)
from fastmelo.io.layout.pairs import UNPAIRED, Pair, mirrored
from fastmelo.io.layout.players import find_players, hinted_pairs, is_among_players, named_pair
from fastmelo.io.layout.points import pairs_about
from fastmelo.io.layout.result import ResultFinder
from fastmelo.io.layout.sample import Header, Sample
from fastmelo.io.layout.tallies import find_tally, is_our_tally, named_counts
from fastmelo.io.layout.time import find_time, is_date
from fastmelo.io.layout.verdicts import hints_at_result
from fastmelo.io.options import Options

HEADER_ROWS = 100  # how far down a file its header may stand
_HEAVIEST = 10  # a typical weight above this is more likely kilograms or pounds
_LONGEST = 60  # characters in a context; more is prose, such as a language model's prompt
_BEFORE = frozenset(("pre", "before", "old"))


def header_row(rows: Iterable[Sequence[str]], options: Options) -> int | None:
    """The first of these rows that names two columns of players."""
    named = options.columns.keys() & {"a", "b"}
    for at, row in enumerate(rows):
        if names_sides(Header(row), options) and (named or not _looks_like_a_game(row)):
            return at
    return None


def _looks_like_a_game(row: Sequence[str]) -> bool:
    """A header may number its sets or its years, but has little else that is a value."""
    values = [number(tidy(cell)) is not None or is_date(cell) for cell in row if cell]
    return any(values[:3]) or sum(values) >= len(values) - 2 > 0


def names_sides(header: Header, options: Options) -> bool:
    """Whether a header has two columns of players or, where those will do, of ratings."""
    rated = "a" in options.may_lack and (
        _ratings(mirrored(tuple(header.names))) or header.find(options.columns.get("rating_a"))
    )
    unnamed = not options.columns.keys() >= {"a", "b"} and hinted_pairs(header.names)
    teams = all(columns_named(header, options.columns.get(side)) for side in "ab")
    return bool(
        rated or named_pair(header, options) or unnamed or teams or _has_members(header, options)
    )


def _has_members(header: Header, options: Options) -> bool:
    try:
        return find_members(header, options) is not None
    except LogError:  # this may be a title above the header
        return False


def find_schema(names: Iterable[str], fetch: Callable[[str], Column], options: Options) -> Schema:
    """Raises LogError, without the file's name, if the log's layout is not plain to see."""
    sample, given = Sample(names, fetch), options.columns
    members = find_members(sample, options)
    teams = None if members else find_teams(sample, options)
    sources = {
        field: sample.require(name, field)
        for field, name in given.items()
        if not isinstance(name, bool | tuple) and not (teams and field in PLAYER_FIELDS)
    }
    why = dict.fromkeys(sources, "named")
    players = UNPAIRED
    found = (
        (teams.pair, "the first of a team")
        if teams
        else None
        if members
        else _find_players(sample, options)
    )
    if (
        options.header
        and not members
        and "a" not in given
        and _is_first_game(sample, found and found[0])
    ):
        raise LogError(
            f"the first row, {sample}, looks like a game; if there is no header, say header=False"
            " and columns go by number from 0"
        )
    if found:
        players, why["a"] = found
        sources["a"], sources["b"], why["b"] = *players.columns, why["a"]
        if teams is None and holds_lists(sample, players):
            teams = Teams((players.first,), (players.second,))
    elif members:
        members = checked_members(sample, members, options)
        sample = sample if "time" in given else without_finishing_times(sample, members)
    elif "a" not in options.may_lack:
        raise LogError(
            f"no two columns of players among {sample}; name them with a= and b=, or if"
            " each has a row of its own, name game=, player= and rank="
        )
    is_ours = players.columns == ("a", "b") and ("score" in sample.names or is_our_tally(sample))
    usual, calendar = _usual_fields(sample, players), None
    states_ratings = all(given.get(name, usual.get(name)) for name in RATING_FIELDS)
    if options.wants("time"):
        times, calendar, why["time"] = find_time(sample, sources.get("time"), options, is_ours)
        usual |= times
    sources = {
        field: name
        for field, name in (sources | usual | sources).items()
        if field not in ("score", *COUNT_FIELDS) and (field not in FIELDS or options.wants(field))
    }
    if "weight" in sources and "weight" not in given and not is_ours:
        _check_weights(sample, sources["weight"])
    extras = (n for n in options.extras if sample.find(n) or EXTRA + n not in options.may_lack)
    sources |= {EXTRA + name: sample.require(name, options.extras_option) for name in extras}
    sources |= members.sources if members else {}
    evidence = tally = None
    taken = {name for field, name in sources.items() if field != "margin"}
    taken.update(teams.first + teams.second if teams else ())
    needs_result = "score" in given or "score" not in options.may_lack
    if not options.fixtures and ((needs_result and not members) or named_counts(sample, options)):
        tally = find_tally(sample, players, options, taken)
    if tally and (teams or members):
        raise LogError("counts of games are for two single players; give each game a row")
    if needs_result and not (options.fixtures or members or tally):
        if "score" not in given:
            _refuse_two_results(sample, players)
        evidence = ResultFinder(sample, players, options, taken).find(given.get("score"))
        evidence = replace(
            evidence,
            keeps_points=options.keeps_points,
            gives_margins=given.get("margin") is not False,
        )
    has_sides = players.family is not None and players.family.has_sides and not players.turned
    neutral = given.get("neutral", False if has_sides else None)
    schema = Schema(
        dict(sorted(sources.items(), key=lambda source: source[0] not in "ab")),
        evidence,
        teams[:2] if teams else (),
        members and members.ranking,
        neutral if isinstance(neutral, bool) and "neutral" not in sources else None,
        {sample.require(key, "where"): value for key, value in (options.where or {}).items()},
        options.fixtures,
        calendar,
        one_sided=players.family is words.OWN
        and not teams
        and evidence is not None
        and "game" not in given,
        guesses=tuple(name for name in ("margin", "context") if name not in given),
        states_ratings=states_ratings,
        why=why,
        tally=tally,
    )
    _refuse_twins(sample, schema, options)
    return schema


def _find_players(sample: Sample, options: Options) -> tuple[Pair, str] | None:
    """W and L may head the ids of the winner and the loser, but hardly beside a D."""
    if counts := named_counts(sample, options):
        sample = sample.without(counts.values())
    lettered = [name for name in map(sample.find, "wdl") if name]
    beside = len(lettered) == 3 and all(map(sample.holds_a_number, lettered))
    found = find_players(sample.without(lettered), options) if beside else None
    return found or find_players(sample, options)


def _is_first_game(sample: Sample, players: Pair | None) -> bool:
    if players is not None and players.family is not None:
        return False
    if sample.names == [str(at) for at in range(len(sample.names))]:  # a frame's default
        return False
    cells = [words.untwinned(name) if name.endswith(")") else name for name in sample.names]
    return _looks_like_a_game(cells) or (players is not None and is_among_players(sample, players))


def _usual_fields(sample: Sample, players: Pair) -> dict[str, str]:
    found = {
        field: name
        for field, about in FIELDS.items()
        if (name := next(filter(None, map(sample.find, about.headers)), None))
    }
    for field in found.keys() & {"weight", "margin"}:  # "lightweight" or "5 wickets" is neither
        if sample.first_values(found[field]) and not sample.holds_a_number(found[field]):
            del found[field]
    if "context" in found and any(len(v) > _LONGEST for v in sample.first_values(found["context"])):
        del found["context"]
    ratings = _ratings(pairs_about(sample, players))
    return found | dict(zip(RATING_FIELDS, ratings.columns if ratings else (), strict=False))


def _ratings(pairs: Iterable[Pair]) -> Pair | None:
    rated = (pair for pair in pairs if pair.stem & words.RATINGS)
    return next((pair for pair in rated if pair.stem <= words.RATINGS | _BEFORE), None)


def _check_weights(sample: Sample, name: str) -> None:
    if (weights := sample.numbers(name)) is not None and np.median(weights) > _HEAVIEST:
        raise LogError(
            f"{quoted(name)} would count a game {np.median(weights):g} times; ignore it with"
            f" weight=False, or confirm it with {spelled(weight=name)}"
        )


def _refuse_two_results(sample: Sample, players: Pair) -> None:
    points = {name for pair in pairs_about(sample, players) for name in pair.columns}
    for name in sample.names:
        plain = words.untwinned(name)
        is_twin = name.endswith(")") and plain not in ("", name)
        if is_twin and name not in points and hints_at_result(plain, players) is not None:
            raise LogError(f"two columns are named {quoted(plain)}; rename one")


def _refuse_twins(sample: Sample, schema: Schema, options: Options) -> None:
    """Neither of two columns with one header can be the one meant, unless both are."""
    for name in schema.wanted:
        plain = words.untwinned(name)
        twins = {other for other in sample.names if other.startswith(f"{plain} (")}
        if name in twins and not twins <= {*schema.wanted} and name not in options.columns.values():
            raise LogError(f"two columns are named {quoted(plain)}; rename one")
