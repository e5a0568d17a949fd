"""Headers of columns that count games."""

from collections.abc import Iterable

from fastmelo.games.fields import COUNT_FIELDS
from fastmelo.io.layout import words
from fastmelo.io.layout.pairs import Pair, aligned, sides_of
from fastmelo.io.layout.words import words_of

_WORDS = {
    **dict.fromkeys(("wins", "win", "won", "victories"), "wins"),
    **dict.fromkeys(("draws", "draw", "drawn", "drew", "ties", "tie", "tied"), "draws"),
    **dict.fromkeys(("losses", "loss", "lost", "loses", "defeats"), "losses"),
}
_LETTERS = {"w": "wins", "d": "draws", "t": "draws", "l": "losses"}
_GAMES = frozenset(("games", "matches", "battles", "votes", "comparisons", "played", "gp"))
_AMOUNTS = _GAMES | {"n", "num", "number", "nb", "of", "count", "counts", "total"}
_SHARES = frozenset(("rate", "ratio", "pct", "percent", "percentage", "%", "elo", "odds"))


def columns_by_field(names: list[str], players: Pair, headers: list[str]) -> dict[str, list[str]]:
    """Those of these headers that could count the first player's wins, draws and losses."""
    fields = {name: _field_of(name, players, headers) for name in names}
    return {field: [name for name in names if fields[name] == field] for field in COUNT_FIELDS}


def names_a_side(name: str) -> bool:
    """Whether a header of counts says whose they are."""
    own = words_of(name)
    return len(own) > 1 and not words.SIDES.isdisjoint({*own} - _WORDS.keys())


def is_total(name: str) -> bool:
    return bool(own := {*words_of(name)}) and own <= _AMOUNTS and own != {"number"}


def may_count_draws(name: str) -> bool:
    """Also of one kind, such as an arena's "both bad"."""
    own = {*words_of(name)}
    drawn = any(_WORDS.get(word) == "draws" for word in own)
    return (drawn or "bothbad" in own or own >= {"both", "bad"}) and not own & _SHARES


def _field_of(name: str, players: Pair, headers: list[str]) -> str | None:
    own = words_of(name)
    if len(own) == 1 and own[0] in _LETTERS:
        return _LETTERS[own[0]]
    if _WORDS.keys().isdisjoint(own):
        return None
    if field := _counted(own, players):
        return field
    for family in filter(None, (players.family, words.LETTERS, words.NUMBERS)):
        for side, rest in sides_of(name, family):
            if field := _counted(rest, players):
                order = aligned(Pair("", "", family), players, headers)
                if order is None:
                    return None
                turned = side != order.turned
                return COUNT_FIELDS[2 - COUNT_FIELDS.index(field)] if turned else field
    return None


def _counted(own: Iterable[str], players: Pair) -> str | None:
    said = {*own} - _AMOUNTS - words.PLAYERS - players.stem
    return _WORDS.get(said.pop()) if len(said) == 1 else None
