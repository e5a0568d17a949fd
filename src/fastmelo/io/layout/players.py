"""Which two columns hold the players."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.errors import LogError, a_few
from fastmelo.games.columns import as_text, distinct
from fastmelo.games.parse.numbers import number, tidy
from fastmelo.games.results.spellings import UNKNOWN, lines_of, meaning_of
from fastmelo.games.results.statements import WinnerNamed
from fastmelo.games.schema import VERSUS
from fastmelo.io.layout import words
from fastmelo.io.layout.advice import spelled
from fastmelo.io.layout.pairs import Pair, mirrored
from fastmelo.io.layout.sample import Header, Sample
from fastmelo.io.layout.time import is_date
from fastmelo.io.layout.words import words_of
from fastmelo.io.options import Options

_NAMING = words.PLAYERS | words.IDS
_NOT_PLAYERS = (
    words.ABOUT_PLAYERS.union(words.POINTS, words.LESSER_POINTS, words.RATINGS, words.RESULTS)
    | words.WON
    | {"%"}
)
_ATTRIBUTES = _NOT_PLAYERS - {"country", "city", "state", "time"}  # the last is a team in Brazil
_MEMBERS = words.SIDES - {"x", "y"}  # a second word for a side tells a team's members apart
_LONGEST_NAME = 100  # more is a prompt or an answer
_WIDEST = 200  # columns that are compared with each other, where no header gives a hint


def hinted_pairs(headers: Iterable[str]) -> list[Pair]:
    """The mirrored pairs whose headers could be those of players."""
    return [pair for pair in mirrored(tuple(headers)) if not pair.stem & _NOT_PLAYERS]


def named_pair(header: Header, options: Options) -> Pair | None:
    """The players' columns, if the caller's `a` and `b` settle them."""
    a, b = (header.find(options.columns.get(side)) for side in "ab")
    if not (a or b):
        return None
    pairs = [way for pair in mirrored(tuple(header.names)) for way in (pair, pair.turn())]
    fitting = [pair for pair in pairs if a in (None, pair.first) and b in (None, pair.second)]
    if a and b:
        return fitting[0] if fitting else Pair(a, b)
    both_named = options.columns.keys() >= {"a", "b"}
    return fitting[0] if len(fitting) == 1 and not both_named else None


def find_players(sample: Sample, options: Options) -> tuple[Pair, str] | None:
    """The pair, and why. If its two columns are one, that holds both players."""
    if pair := named_pair(sample, options):
        return pair, "named"
    if options.columns.keys() & {"a", "b"}:
        return None
    hinted = hinted_pairs(sample.names)
    pairs = [pair for pair in hinted if _could_play(sample, pair)]
    whole = [pair for pair in pairs if not pair.stem & _MEMBERS]
    why = "their headers mirror each other"
    if len(pairs) > 1 and not any(pair.stem <= _NAMING for pair in whole):
        _refuse_members([pair for pair in pairs if pair.stem - words.SIDES <= _NAMING])
    if not any(pair.stem <= _NAMING or holds_names(sample, pair.first) for pair in whole):
        if pooled := _pooled(sample):
            whole, why = pooled, "they draw on one pool of names"
        elif bouts := [name for name in sample.names if sample.holds(name, VERSUS.search)]:
            bout = max(bouts, key=lambda name: len(sample.counts(name)))  # and not its event
            return Pair(bout, bout), 'it reads "one vs. another"'
    if not whole:
        return None
    pair = whole[0] if len(whole) == 1 else _best(sample, whole)
    _refuse_members(_teammates(sample, pair))
    return pair, why


def has_whole_sides(sample: Sample) -> bool:
    """Whether two columns name the sides themselves, as `home_team` does beside its players."""
    pairs = hinted_pairs(sample.names)
    return any(
        p.stem <= _NAMING and not p.stem & _MEMBERS and _could_play(sample, p) for p in pairs
    )


def is_among_players(sample: Sample, pair: Pair) -> bool:
    """Whether a header stands in the rows too, as it does when it is the first game."""
    pool = sample.counts(pair.first) + sample.counts(pair.second)
    return pair.family is None and any(tidy(name) in pool for name in pair.columns)


def same_players(sample: Sample, pair: Pair, other: Pair) -> bool:
    """Whether two pairs tell the same players apart, as names and ids do."""
    one, two = (_codes(sample, each) for each in (pair, other))
    matches = len(np.unique(one.astype(np.int64) << 32 | two))
    # A few players change their names, or share one.
    return matches <= 1.05 * min(len(np.unique(one)), len(np.unique(two)))


def _codes(sample: Sample, pair: Pair) -> np.ndarray:
    names = [name for side in pair.columns for name in as_text(sample[side]).strings()]
    return distinct(Text.of(names))[0]


def _could_play(sample: Sample, pair: Pair) -> bool:
    if pair.columns == ("a", "b"):
        return True
    values = [tidy(text) for name in pair.columns for text in sample.first_values(name)]
    if pair.stem - words.SIDES <= _NAMING:
        counted = pair.family is not None and pair.family.is_ordinal and "winner" not in pair.stem
        flags = (
            bool(values) and all(map(sample.is_flag, pair.columns)) and not {"x", "y"} & {*values}
        )
        return not flags or (counted and {*values} <= {"0", "1"})
    if values and all(text.isdigit() for text in values):
        return min(map(len, pair.columns)) > 3
    return any(map(_is_name, values))


def _is_name(text: str) -> bool:
    is_other = number(text) is not None or lines_of(text) or is_date(text)
    return not is_other and len(text) <= _LONGEST_NAME and any(map(str.isalpha, text))


def holds_names(sample: Sample, name: str) -> bool:
    values = [tidy(text) for text in sample.first_values(name)]
    return any(_is_name(text) and meaning_of(text) is UNKNOWN for text in values)


def _shares_pool(sample: Sample, first: str, second: str) -> bool:
    """Whether the same names turn up in both, and seldom in one row."""
    one, two = (sample.counts(name).keys() for name in (first, second))
    shared = sum(meaning_of(text) is UNKNOWN for text in one & two)
    if shared < 2 or 3 * shared < min(len(one), len(two)):
        return False
    return bool(as_text(sample[first]).equals(as_text(sample[second])).mean() < 0.2)


def _pooled(sample: Sample) -> list[Pair]:
    texts = [name for name in sample.names[:_WIDEST] if holds_names(sample, name)]
    known = {
        way.columns: pair for pair in mirrored(tuple(sample.names)) for way in (pair, pair.turn())
    }
    pairs = [
        known.get(names, Pair(*names))
        for names in combinations(texts, 2)
        if _shares_pool(sample, *names) and not _ATTRIBUTES.intersection(words_of(names[0]))
    ]
    # A column of winners shares the pool too, but nobody stands in it who is not in the row.
    named = [
        pair
        for pair in pairs
        if any(_names_winner(sample, name, pair) for name in texts if name not in pair.columns)
    ]
    return named or pairs


def _names_winner(sample: Sample, name: str, pair: Pair) -> bool:
    return not WinnerNamed(name, *pair.columns).failures(sample) and holds_names(sample, name)


def _best(sample: Sample, pairs: list[Pair]) -> Pair:
    def merit(pair: Pair) -> tuple[bool, ...]:
        return (
            pair.stem <= _NAMING,
            all(holds_names(sample, name) for name in pair.columns),
            pair.family is not words.WINNER,
            not pair.stem & words.IDS,
            pair.stem <= {"name"},
            pair.stem <= _NAMING or _shares_pool(sample, *pair.columns),
            pair.family is not None and pair.family.has_sides,
        )

    merits = [merit(pair) for pair in pairs]
    best, *rivals = (pair for pair, own in zip(pairs, merits, strict=True) if own == max(merits))
    if not (rivals := [pair for pair in rivals if not same_players(sample, best, pair)]):
        return best
    winners = [name for name in sample.names if words.WINNERS.intersection(words_of(name))]
    named = [p for p in (best, *rivals) if any(_names_winner(sample, w, p) for w in winners)]
    if len(named) == 1:
        return named[0]
    if best.family is None:
        _refuse_members(rivals)
    ways = " or ".join(spelled(a=pair.first, b=pair.second) for pair in (best, *rivals[:2]))
    raise LogError(f"more than one pair of columns could be the players; choose {ways}")


def _teammates(sample: Sample, players: Pair) -> list[Pair]:
    """Further columns of players, such as `player3` or `partner`, with the two that were found."""
    own = {word for name in players.columns for word in words_of(name) if not word.isdigit()}
    others = []
    for name in sample.names:
        said = {word for word in words_of(name) if not word.isdigit()}
        if name in players.columns or not said:
            continue
        numbered = said <= own and len(said) < len(words_of(name)) and "0" not in words_of(name)
        opposed = players.family is words.NUMBERS and said & words.OWN.second
        like_players = holds_names(sample, players.first) if numbered or opposed else None
        if said & words.PARTNERS and said - words.PARTNERS <= own | words.SIDES | _NAMING:
            numbered, like_players = True, holds_names(sample, name)
        if (numbered or (opposed and said <= own | words.OWN.second)) and (
            sample.counts(name) and holds_names(sample, name) == like_players
        ):
            others.append(Pair(name, name))
    return [players, *others] if others else []


def _refuse_members(pairs: list[Pair]) -> None:
    names = list(dict.fromkeys(name for pair in pairs for name in pair.columns))
    if len(names) > 2:
        raise LogError(
            f"{a_few(names)} all hold players, and their headers do not show the teams; name"
            " each side's column, or its columns in a tuple, with a= and b="
        )
