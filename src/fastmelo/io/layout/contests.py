"""Recognising teams and many sides: columns of members, or a row for each player."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.errors import LogError, quoted
from fastmelo.games.parse.names import is_list
from fastmelo.games.parse.rejections import Rejections
from fastmelo.games.parse.sides import Ranking, read_labels, read_ranks
from fastmelo.io.layout import words
from fastmelo.io.layout.pairs import Pair
from fastmelo.io.layout.players import has_whole_sides, hinted_pairs, holds_names
from fastmelo.io.layout.sample import Header, Sample
from fastmelo.io.layout.time import is_date
from fastmelo.io.layout.words import Family, words_of
from fastmelo.io.options import Options

_GAMES = "game match race contest heat event fixture bout round"
_WHO = "player driver rider runner athlete competitor contestant participant horse user name"
# The usual headers of a log with a row for each player, the likeliest first.
_HEADERS = {
    "game": [f"{game}{end}" for end in ("id", "", "no", "number") for game in _GAMES.split()],
    "player": [f"{who}{end}" for end in ("", "name", "id") for who in _WHO.split()],
    "team": [f"{team}{end}" for end in ("", "name", "id") for team in ("team", "side")],
}
_RANKINGS: dict[str, Ranking] = {
    **dict.fromkeys(("position", "place", "placement", "pos", "finish", "finishposition"), "place"),
    **dict.fromkeys(("win", "won", "winner", "result", "outcome"), "points"),
    "rank": "place",  # after those, since beside them it is more likely a seeding
    **dict.fromkeys(("points", "pts", "score"), "points"),
}
_TEAMS = frozenset(("team", "side", "t", "tm", "pair"))
_NAMING = words.PLAYERS | words.IDS


class Members(NamedTuple):
    """The columns of a log with a row for each player."""

    sources: dict[str, str]
    ranking: Ranking


def find_members(header: Header, options: Options) -> Members | None:
    """By the headers alone. None if this is not such a log."""
    given = options.columns
    asked = any(given.get(field) for field in ("player", "rank", "team"))
    if not asked and (given.keys() & {"a", "b"} or _names_two_sides(header)):
        return None
    sources = {}
    for field, usual in _HEADERS.items():
        if given.get(field):
            sources[field] = header.require(given[field], field)
        elif field not in given and (name := next(filter(None, map(header.find, usual)), None)):
            sources[field] = name
    if "player" not in sources and "team" in sources:  # then it is teams that are rated
        sources["player"] = sources.pop("team")
    ranks = [
        (name, ranking) for usual, ranking in _RANKINGS.items() if (name := header.find(usual))
    ]
    for field, ranking in (("score", "points"), ("rank", "place")):
        if isinstance(given.get(field), str) and (asked or len(sources) > 1):
            ranks.insert(0, (header.require(given[field], field), ranking))  # type: ignore[arg-type]
    lacking = [field for field in ("game", "player") if field not in sources]
    if lacking := lacking or ["rank"] * (not ranks and not options.fixtures):
        if asked:
            raise LogError(
                f"no column of the {lacking[0]} among {header}; name it with {lacking[0]}="
            )
        return None
    if options.fixtures:
        return Members(sources, "place")
    return Members(sources | {"rank": ranks[0][0]}, ranks[0][1])


def _names_two_sides(header: Header) -> bool:
    return any(pair.stem - words.SIDES <= _NAMING for pair in hinted_pairs(header.names))


def checked_members(sample: Sample, found: Members, options: Options) -> Members:
    """With what the values say of its `team` and its result."""
    sources, ranking = dict(found.sources), found.ranking
    if "rank" not in sources or not len(sample[sources["rank"]]):
        return found
    column = sample[sources["rank"]]
    ranks = np.nan_to_num(read_ranks(column, ranking, Rejections(len(column))), nan=np.inf)
    named = options.columns.keys() & {"rank", "score"}
    if sample.find("result") == sources["rank"] and not named and (ranks < -1).any():
        raise LogError(
            f"{quoted(sources['rank'])} could be a place or points; name it with rank= if lower is"
            " better, or with score= if higher is"
        )
    if "team" in sources and "team" not in options.columns:
        game, team = (read_labels(sample[sources[field]])[0] for field in ("game", "team"))
        sides = list(zip(game[team != 0].tolist(), team[team != 0].tolist(), strict=True))
        placed = set(zip(sides, ranks[team != 0].tolist(), strict=True))
        if len(placed) > 1.1 * len(set(sides)):  # more than a slip or two
            if ranking == "points":
                raise LogError(
                    f"teammates differ in {quoted(sources['rank'])}; name their team's result with"
                    " rank= or score=, or say team=False if each played for itself"
                )
            del sources["team"]  # a constructor or a nation, whose drivers race each other too
    return Members(sources, ranking)


def without_finishing_times(sample: Sample, members: Members) -> Sample:
    """A `time` that is no date, and differs within a game, is how long each player took."""
    name = sample.find("time")
    if name is None or any(map(is_date, sample.first_values(name))):
        return sample
    games, times = (read_labels(sample[n])[0].tolist() for n in (members.sources["game"], name))
    if len(set(zip(games, times, strict=True))) == len(set(games)):
        return sample
    return Sample((other for other in sample.names if other != name), sample.__getitem__)


class Teams(NamedTuple):
    """The columns of each of two sides' members."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    family: Family | None = None

    @property
    def pair(self) -> Pair:
        return Pair(self.first[0], self.second[0], self.family)


def columns_named(header: Header, given: Any) -> tuple[str, ...] | None:
    """The columns that `a=` or `b=` names: one, several, or several joined by commas."""
    if isinstance(given, str):
        given = [given] if header.find(given) else given.split(",")
    if not isinstance(given, tuple | list) or not 0 < len(given) <= len(header.names):
        return None
    found = tuple(filter(None, map(header.find, given)))
    return found if len(found) == len(given) else None


def find_teams(sample: Sample, options: Options) -> Teams | None:
    """Columns that the caller names, or mirrored headers that number the members."""
    guesses = list(_numbered_teams(sample))
    if options.columns.keys() & {"a", "b"}:
        first, second = (columns_named(sample, options.columns.get(side)) for side in "ab")
        if first is None or second is None or len(first + second) == 2:
            return None
        families = (g.family for g in guesses if first[0] in g.first and second[0] in g.second)
        return Teams(first, second, next(families, None))
    guesses = [teams for teams in guesses if _could_be_members(sample, teams)]
    if not guesses or has_whole_sides(sample):
        return None
    return max(guesses, key=lambda teams: holds_names(sample, teams.first[0]))


def holds_lists(sample: Sample, players: Pair) -> bool:
    texts = (name for name in players.columns if isinstance(sample[name], Text))
    return any(is_list(text) for name in texts for text in sample.first_values(name, 20))


def _numbered_teams(header: Header) -> Iterator[Teams]:
    """Headers that differ only in a word for the side and a number for the member."""
    found: dict[Any, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name in header.names:
        own = words_of(name)
        numbers = [at for at, word in enumerate(own) if word.isdigit()][-1:]
        for member, (at, word) in ((n, each) for n in numbers for each in enumerate(own)):
            rest = tuple("" if place in (at, member) else w for place, w in enumerate(own))
            if at == member or word not in words.SIDES or not {*rest} - {""} <= _NAMING:
                continue
            for family in words.FAMILIES:
                # In `player1_2` either number could be the team's.
                clear = not word.isdigit() or (at > 0 and own[at - 1] in _TEAMS)
                if clear and word in family.first | family.second:
                    found[family, rest][word in family.second].append(name)
    for (family, _), (first, second) in found.items():
        if first and second and len(first + second) > 2:
            yield Teams(tuple(first), tuple(second), family)


def _could_be_members(sample: Sample, teams: Teams) -> bool:
    """Numbers must be said to be players, since `home_1` may be the points of the first half."""
    return holds_names(sample, teams.first[0]) or bool(
        (words.IDS | {"player", "p"}).intersection(words_of(teams.first[0]))
    )
