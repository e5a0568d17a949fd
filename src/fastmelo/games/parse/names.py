"""One code for each player, however the name was spelled."""

import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fastmelo._core.text.column import Picked, Text
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array, Codes
from fastmelo.errors import LogError, quoted
from fastmelo.games.categories import Categories
from fastmelo.games.columns import Column, as_text, spell

MAX_NAME_BYTES = 1024  # anything longer is a column of prose, or a broken quote

# Codes of spellings that name nobody.
UNKNOWN, EMPTY, TOO_LONG, NOT_UTF8, EXCLUDED, BYE, LIST, DRAW = range(-1, -9, -1)
_UNSEEN = np.iinfo(np.int32).min  # a category that no row has used yet: below every code

# What logs write where they have no player to name.
_STAND_INS = {
    **dict.fromkeys(("anonymous", "nn", "n.n.", "unknown"), UNKNOWN),
    **dict.fromkeys(("bye", "(bye)", "-bye-"), BYE),
    "draw": DRAW,
}
_ITEMS = r"""\s*(?:'.+',?|".+",?|['"].+,.+['"]|\d+(?:[,\s]+\d+)+)\s*"""
_LIST = re.compile(rf"\[{_ITEMS}\]|\({_ITEMS}\)|\{{{_ITEMS}\}}", re.DOTALL)

# Unicode's spaces, and the invisible marks that copying text leaves at its ends.
_PADDING = (
    "\0 \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\u200b\u200e\u200f\ufeff"
    + "".join(map(chr, range(0x2000, 0x200B)))
)


def canonical(spelling: bytes) -> str | int:
    """A name trimmed, composed and with plain spaces, or the code for why it is not one."""
    if len(spelling) > MAX_NAME_BYTES:
        return TOO_LONG
    try:
        name = unicodedata.normalize("NFC", spelling.decode().strip(_PADDING).replace("\xa0", " "))
    except UnicodeDecodeError:
        return NOT_UTF8
    return UNKNOWN if name == "?" else name or EMPTY


def is_list(text: str) -> bool:
    return bool(_LIST.fullmatch(text))


def player_name(value: Any) -> str:
    """The canonical name of one player given by the caller."""
    if isinstance(value, list | tuple | set | frozenset):
        raise LogError(f"{quoted(value)} is a list, where one player is expected")
    spelling = spell(value)
    name = canonical(
        spelling if isinstance(spelling, bytes) else spelling.encode(errors="surrogatepass")
    )
    if isinstance(name, int):
        raise LogError(
            f"{quoted(value)} cannot be a player's name: it must be 1 to {MAX_NAME_BYTES} bytes"
            " of text, and not '?'"
        )
    return name


def several(players: Any) -> list[Any]:
    """One player, or any collection of them, as a list."""
    single = isinstance(players, str | bytes) or not isinstance(players, Iterable)
    return [players] if single else list(players)


def resolved_aliases(aliases: Any, exclude: Any) -> dict[str, str | None]:
    """The name that each alias comes to in the end, or None for a player who is left out."""
    if aliases is not None and not hasattr(aliases, "items"):
        raise LogError("aliases= must map other spellings to the name that is meant")
    pairs = () if aliases is None else aliases.items()
    steps = {player_name(old): player_name(new) for old, new in pairs}

    def final(name: str) -> str:
        for _ in range(len(steps) + 1):
            if steps.get(name, name) == name:
                return name
            name = steps[name]
        raise LogError(f"aliases= leads from {quoted(name)} back to itself")

    gone = {final(player_name(name)) for name in several(() if exclude is None else exclude)}
    return {name: None if final(name) in gone else final(name) for name in (*steps, *gone)}


class NameCodes:
    """Bytes to spelling to player. Any thread may encode; codes carry no order.

    With `of_players`, a list or a stand-in such as `BYE` names nobody, unless `aliases` has it.
    """

    def __init__(
        self, aliases: Mapping[str, str | None] | None = None, of_players: bool = False
    ) -> None:
        self._of_players = of_players
        self._spellings = NameTable()
        self._meanings: Codes | None = None  # needed only once a spelling is not its own name
        self._categories: WeakKeyDictionary[Categories, Codes] = WeakKeyDictionary()
        self._lock = threading.Lock()
        if aliases:
            old = self._spellings.add(Text.of(aliases))
            new = self._spellings.add(Text.of(name or alias for alias, name in aliases.items()))
            self._meanings = np.arange(len(self), dtype=np.int32)
            self._meanings[old] = np.where(
                [name is None for name in aliases.values()], EXCLUDED, new
            )

    def __len__(self) -> int:
        return len(self._spellings)

    def __getstate__(self) -> tuple[NameTable, Codes | None, bool]:
        return self._spellings, self._meanings, self._of_players

    def __setstate__(self, state: tuple[NameTable, Codes | None, bool]) -> None:
        self._spellings, self._meanings, self._of_players = state
        self._categories = WeakKeyDictionary()
        self._lock = threading.Lock()

    def encode(self, column: Column) -> Codes:
        """The code of each row's player; negative where the row names nobody."""
        if isinstance(column, Picked):
            return self._encode_picked(column)
        text = as_text(column)
        with self._lock:
            known = len(self._spellings)
            codes = self._spellings.add(text)
            if len(self._spellings) > known:
                self._understand(known)
            meanings = self._meanings
        return codes if meanings is None else meanings.take(codes)

    def text(self, codes: Array | None = None) -> Text:
        """The names of these codes, or every spelling."""
        with self._lock:
            spellings = self._spellings.text()
        return spellings if codes is None else spellings.take(codes)

    def case_variants(self) -> list[list[str]]:
        """Groups of names that differ only in case."""
        codes = np.arange(len(self))
        if self._meanings is not None:
            codes = codes[self._meanings[: len(codes)] == codes]
        hashes: Array = self.text(None if self._meanings is None else codes).hashes(caseless=True)
        hashes = (hashes >> np.uint64(32)).astype(np.uint32)  # sorts in half the time
        ordered = np.sort(hashes)
        shared = ordered[1:][ordered[1:] == ordered[:-1]]
        groups = defaultdict(list)
        if len(shared):
            for name in self.text(codes[np.isin(hashes, shared)]).strings():
                groups[name.casefold()].append(name)
        return sorted(sorted(group) for group in groups.values() if len(group) > 1)

    def _encode_picked(self, column: Picked) -> Codes:
        """A category is looked up when a row first uses it, so that an unused one is nobody."""
        categories = column.categories
        with self._lock:
            if (known := self._categories.get(categories)) is None:
                known = np.full(len(categories.text), _UNSEEN, np.int32)
                self._categories[categories] = known
        codes = column.looked_up(known)
        if len(codes) and codes.min() == _UNSEEN:
            rows = np.flatnonzero(codes == _UNSEEN)
            fresh = column.places(rows)
            # Threads that race here write the same codes.
            codes[rows] = known[fresh] = self.encode(categories.text.take(fresh))
        return codes

    def _understand(self, first: int) -> None:
        fresh = self._spellings.text(first)
        refused, respelled = {}, {}
        for row in fresh.unusual(MAX_NAME_BYTES, tuple(_STAND_INS)).tolist():
            name = canonical(spelling := fresh[row])
            if isinstance(name, int):
                refused[first + row] = name
            elif name.encode() != spelling:
                respelled[first + row] = name
            elif self._of_players and name.lower() in _STAND_INS:
                refused[first + row] = _STAND_INS[name.lower()]
            elif self._of_players and is_list(name):
                refused[first + row] = LIST
        if self._meanings is None and not refused and not respelled:
            return
        known = len(self._spellings)
        targets = self._spellings.add(Text.of(respelled.values()))
        if len(self._spellings) > known:
            self._understand(known)
        if self._meanings is None or len(self._meanings) < len(self._spellings):
            grown = np.arange(2 * len(self._spellings), dtype=np.int32)
            if self._meanings is not None:
                grown[: len(self._meanings)] = self._meanings
            self._meanings = grown
        self._meanings[list(refused)] = list(refused.values())
        self._meanings[list(respelled)] = self._meanings[targets]  # which may be an alias


@dataclass(frozen=True)
class DenseIds:
    """Players named by integers below `count`: an id is its own code, and nothing is hashed."""

    count: int

    def __len__(self) -> int:
        return self.count

    def encode(self, column: Column) -> Codes:
        return np.array(column, dtype=np.int32)

    def text(self, codes: Array | None = None) -> Text:
        return Text.of_integers(np.arange(self.count) if codes is None else codes.astype(np.int64))

    def case_variants(self) -> list[list[str]]:
        return []


@dataclass(frozen=True, eq=False)
class Names:
    """What the codes of a log stand for: its players, and the labels of seasons and groups."""

    players: NameCodes | DenseIds = field(default_factory=NameCodes)
    labels: NameCodes = field(default_factory=NameCodes)
