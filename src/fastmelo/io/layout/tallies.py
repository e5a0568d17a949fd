"""Whether a log's rows count games, and in which columns."""

from dataclasses import replace

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.errors import LogError, a_few, quoted
from fastmelo.games.columns import distinct
from fastmelo.games.fields import COUNT_FIELDS
from fastmelo.games.parse.numbers import number, read_optional, tidy
from fastmelo.games.parse.rejections import Rejections
from fastmelo.games.results.tally import Listing, Tally
from fastmelo.io.layout import words
from fastmelo.io.layout.advice import spelled
from fastmelo.io.layout.count_headers import (
    columns_by_field,
    is_total,
    may_count_draws,
    names_a_side,
)
from fastmelo.io.layout.pairs import Pair
from fastmelo.io.layout.result import NoResultError, ResultFinder
from fastmelo.io.layout.sample import Sample
from fastmelo.io.options import Options

_ROUNDING = 0.0051  # of a share that is printed with two decimals, or in whole percent


def named_counts(sample: Sample, options: Options) -> dict[str, str]:
    """The columns that the caller gave, by field."""
    given = {field: options.columns.get(field, False) for field in COUNT_FIELDS}
    return {f: sample.require(name, f) for f, name in given.items() if name is not False}


def is_our_tally(sample: Sample) -> bool:
    """Whether fastmelo wrote it: it then has weights, and one count to a row."""
    if not {"a", "b", "weight", *COUNT_FIELDS} <= {*sample.names}:
        return False
    counts = [read_optional(sample[field]) for field in COUNT_FIELDS]
    return bool((np.count_nonzero(counts, axis=0) == 1).all())


def find_tally(sample: Sample, players: Pair, options: Options, taken: set[str]) -> Tally | None:
    """None if the result is to be sought elsewhere. `taken` has the columns of other fields."""
    given, named = options.columns, named_counts(sample, options)
    if named and ("score" in given or "score" in options.may_lack):
        raise LogError("give the result either as scores, or as counts with wins= and losses=")
    if not named and ("score" in given or options.has_y or players.family is words.WINNER):
        return None
    used = {*taken, *players.columns, *named.values()}
    free = [name for name in sample.names if name not in used]
    found = {
        field: [name for name in names if _may_count(sample, name)]
        for field, names in columns_by_field(free, players, sample.names).items()
        if field not in given
    } | {field: [name] for field, name in named.items()}
    sources = {field: found[field][0] for field in COUNT_FIELDS if found.get(field)}
    if not named and "wins" not in sources:
        return None
    counts = np.nan_to_num([read_optional(sample[sources[f]]) for f in sources], posinf=0, neginf=0)
    by_field = dict(zip(sources, counts, strict=True))
    totals = [name for name in free if is_total(name) and sample.numbers(name) is not None]
    if not named:
        if "losses" not in sources and not totals:
            return None
        counting = {*totals, *(name for names in found.values() for name in names)}
        counting |= {name for name in free if _restates(sample, name, by_field)}
        if ResultFinder(sample.without(counting), players, options, taken).has_a_result():
            return None
        finder = ResultFinder(sample, players, options, taken)
        if not is_our_tally(sample) and _are_flags(sample, sources, by_field, totals, finder):
            return None
    if "draws" not in given:
        found["draws"] += [
            name
            for name in free
            if name not in found["draws"] and may_count_draws(name) and _is_whole(sample, name)
        ]
    _check_columns(found, sources, named, players)
    if given.get("game"):
        raise LogError("a row that counts games has no game's id; leave game= out, or use group=")
    draws = read_optional(sample[sources["draws"]]) if "draws" in sources else np.zeros(1)
    tally = Tally(sources, None, not (draws == 0).any(), _listing(sample, players, options))
    return _with_total(tally, sample, totals, counts.sum(axis=0), checked=not named)


def _may_count(sample: Sample, name: str) -> bool:
    return sample.holds_a_number(name) or not sample.first_values(name)


def _is_whole(sample: Sample, name: str) -> bool:
    values = sample.numbers(name)
    return values is not None and bool(values.any() and (np.floor(values) == values).all())


def _restates(sample: Sample, name: str, counts: dict[str, Floats]) -> bool:
    """Whether a column has one side's points or share of these games, and so is no other result."""
    if "losses" not in counts or all(_figure(v) is None for v in sample.first_values(name)):
        return False
    codes, spellings = distinct(sample[name])
    values = np.array([_figure(text) for text in spellings], float)[codes]
    games, half = sum(counts.values()), counts.get("draws", 0) / 2
    rows = (games > 0) & ~np.isnan(values)
    if np.isin(values[rows], (0, 0.5, 1)).all():  # one game's result, beside records that suit it
        return False
    for points in (counts["wins"] + half, counts["losses"] + half):
        share = points / np.maximum(games, 1)
        for gaps in (values - points, values - share, values / 100 - share):
            if (np.abs(gaps[rows]) <= _ROUNDING).all():
                return True
    return False


def _figure(text: str) -> float | None:
    return number(tidy(text.replace("%", "")))


def _are_flags(
    sample: Sample,
    sources: dict[str, str],
    counts: dict[str, Floats],
    totals: list[str],
    finder: ResultFinder,
) -> bool:
    """Whether each row is one game, with a 1 under what happened."""
    games = np.sum(list(counts.values()), axis=0)
    plural = "wins" in words.words_of(sources["wins"])
    if games.max(initial=0) > 1:
        return False
    if plural and any((read_optional(sample[name]) > 1).any() for name in totals):
        return False
    try:
        evidence = finder.find(None)
    except LogError:
        return False
    if not plural or "losses" not in counts:
        return True
    # Rows beyond the sample may count more, and only a column that is read would show it.
    if not any(sources["losses"] in statement.columns for statement in evidence.statements):
        return False
    scores = evidence.read(sample, Rejections(len(games)))["score"]
    said = counts["wins"] + counts.get("draws", 0) / 2
    # With no column of draws, a row that nobody won may be one.
    nothing = np.isnan(scores) | ((scores == 0.5) & ("draws" not in counts))
    return bool(np.where(games > 0, scores == said, nothing).all())


def _check_columns(
    found: dict[str, list[str]], sources: dict[str, str], named: dict[str, str], players: Pair
) -> None:
    for field, names in found.items():
        if len(names) > 1 or (names and field not in sources):
            raise NoResultError(
                f"{a_few(names)} could count the {field}; name the one column that has them all"
                f" with {field}=, or if a row is one game, name its result with score="
            )
    for field in ("wins", "losses"):
        if field not in sources:
            raise NoResultError(
                f"no column of {field} beside {a_few([*sources.values()])}, and the other games may"
                f" have been drawn; add one, or name it with {field}="
            )
    if len({*sources.values()}) < len(sources):
        raise LogError("wins=, draws= and losses= must name different columns")
    # Only a header with a side in it says whose wins they are once the players have changed places.
    if players.turned and "wins" not in named and not names_a_side(sources["wins"]):
        raise NoResultError(
            f"{quoted(sources['wins'])} may not be those of {quoted(players.first)}; name that"
            " player's counts with wins= and losses="
        )


def _listing(sample: Sample, players: Pair, options: Options) -> Listing:
    has_sides = players.family is not None and players.family.has_sides
    if has_sides or not players.first or "game" in options.columns or is_our_tally(sample):
        return Listing.ONCE
    return Listing.BY_PLAYER if players.family is words.OWN else Listing.PERHAPS_TWICE


def _with_total(
    tally: Tally, sample: Sample, totals: list[str], games: Floats, checked: bool
) -> Tally:
    """A total that the counts do not reach shows games that no column has."""
    for name in totals:
        if 2 * np.count_nonzero(np.abs(read_optional(sample[name]) - games) > 0) < len(games):
            return replace(tally, total=name)
    if totals and checked:
        raise NoResultError(
            f"{a_few(tally.columns)} do not add up to {quoted(totals[0])}; give any other games a"
            f" column, or count these alone with {spelled(**tally.sources)}"
        )
    return tally
