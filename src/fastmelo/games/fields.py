"""The table of fields, from which `Games`, the reader, the command line and the kernels work."""

import math
from collections.abc import Collection
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_type_hints

import numpy as np

HOME, NEUTRAL, UNSTATED = 0, 1, 2  # the values of the `neutral` column, as the kernels read it

_NEUTRAL_HEADERS = ("neutral", "isneutral", "neutralsite", "neutralvenue", "stadiumneutral")
_CONTEXTS = ("context", "surface", "map")

# A column's name, False to ignore the field, one value for all games, or a value for each.
type Given = str | bool | float | date | np.generic | Collection[Any] | None


class Field(NamedTuple):
    """`type` decides how values are read, shown, written and handed to a kernel."""

    type: Literal[
        "player", "result", "time", "amount", "gap", "flag", "label", "rating", "order", "member",
        "count",
    ]  # fmt: skip
    help: str
    headers: tuple[str, ...] = ()  # without case, spaces or underscores
    absent: float = math.nan  # in a file that lacks the column, when another file has it
    always: bool = False  # read even for a model that does not ask for it
    of_result: bool = False  # not known before the game, so fixtures go without it


class RequiredFields(TypedDict, total=False):
    """`io/layout` finds these, the time and the ratings from their values."""

    a: Annotated[Given, Field("player", "the first player", always=True)]
    b: Annotated[Given, Field("player", "the second player", always=True)]
    score: Annotated[Given, Field("result", "the result", always=True, of_result=True)]


class OptionalFields(TypedDict, total=False):
    time: Annotated[Given, Field("time", "the date, the time or an index", always=True)]
    weight: Annotated[Given, Field("amount", "how much a game counts", ("weight",), 1, True, True)]
    neutral: Annotated[Given, Field("flag", "neutral venues", _NEUTRAL_HEADERS, UNSTATED, True)]
    margin: Annotated[Given, Field("gap", "the gap in points", ("margin",), of_result=True)]
    season: Annotated[Given, Field("label", "the season", ("season",), -1)]
    context: Annotated[Given, Field("label", "the surface, map or time control", _CONTEXTS, -1)]
    group: Annotated[Given, Field("label", "what is resampled together", absent=-1)]
    game: Annotated[Given, Field("label", "the game's id", absent=-1, always=True, of_result=True)]
    rating_a: Annotated[Given, Field("rating", "the first player's rating")]
    rating_b: Annotated[Given, Field("rating", "the second player's rating")]


class MemberFields(TypedDict, total=False):
    """Of a log with a row for each player of each game, whose `game` says which that is."""

    player: Annotated[Given, Field("member", "the player, in a row for each", always=True)]
    team: Annotated[Given, Field("member", "the player's side", absent=0, always=True)]
    rank: Annotated[Given, Field("member", "the place", always=True, of_result=True)]


class CountFields(TypedDict, total=False):
    """Of a log whose rows count a pair's games. They become scores and weights."""

    wins: Annotated[Given, Field("count", "the first player's wins", (), 0, True, True)]
    draws: Annotated[Given, Field("count", "the pair's draws", (), 0, True, True)]
    losses: Annotated[Given, Field("count", "the first player's losses", (), 0, True, True)]


def _table(fields: type) -> dict[str, Field]:
    hints = get_type_hints(fields, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


OPTIONAL_FIELDS = _table(OptionalFields)
FIELDS = _table(RequiredFields) | _table(CountFields) | OPTIONAL_FIELDS | _table(MemberFields)
# What a batch may hold: the fields, and what the reader finds without being asked.
COLUMNS = FIELDS | {
    "tiebreak": Field("order", "the order among games of one time", absent=0),
    "contest": Field("label", "the game that some rows made", absent=-1),
    "listing": Field("order", "whether a row of counts may repeat another", absent=0),
    "tally": Field("amount", "how many counted games a row stands for", absent=0),
}

EXTRA = "extra:"  # before the name of any other column of numbers that a batch is asked to carry

PLAYER_FIELDS, LABEL_FIELDS, RATING_FIELDS, COUNT_FIELDS = (
    tuple(name for name, field in FIELDS.items() if field.type == kind)
    for kind in ("player", "label", "rating", "count")
)
