"""A JSON document: an array of games, or an object that holds them somewhere within it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from fastmelo.errors import LogError, a_few
from fastmelo.games.parse.names import Names
from fastmelo.games.schema import Draft
from fastmelo.io.formats.json import are_games, parse, record_drafts
from fastmelo.io.formats.json_array import array_drafts
from fastmelo.io.options import Options

_MAX_DEPTH = 6  # such as seasons, stages, rounds and matches, and one to spare


def document_drafts(data: bytes, options: Options, names: Names) -> Iterator[Draft]:
    if (drafts := array_drafts(data, options, names)) is not None:
        return drafts
    try:
        document = parse(data)
    except ValueError as error:
        raise LogError(f"not valid JSON: {error}") from None
    top = document if isinstance(document, list) else [document]
    return record_drafts(_games_among({"": top}, options) or top, options, names)


def _games_among(places: dict[str, list[Any]], options: Options) -> list[Any] | None:
    """The records at the shallowest place that names two players; else the most at any one."""
    longest: list[Any] = []
    for _ in range(_MAX_DEPTH):
        found = [
            place
            for place, records in places.items()
            if are_games(records, options) and not (len(records) == 1 and _is_keyed(records[0]))
        ]
        if len(found) > 1:
            raise LogError(f"games stand under each of {a_few(found)}; save one list as a file")
        if found:
            return places[found[0]]
        longest = max([longest, *places.values()], key=len)
        places = _below(places)
    return longest


def _is_keyed(value: Any) -> bool:
    """Whether it holds records by id or by date, as a list would by position."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    return all(isinstance(item, dict | list) for item in value.values()) and all(
        any(map(str.isdigit, key)) and not key.lower().startswith(("player", "team"))
        for key in value
    )


def _below(places: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """The records one level down. Each inherits a date that its round or its day has."""
    below: dict[str, list[Any]] = defaultdict(list)
    for place, records in places.items():
        for record in records:
            if isinstance(record, list) or _is_keyed(record):
                below[place] += record if isinstance(record, list) else record.values()
                continue
            for key, value in record.items() if isinstance(record, dict) else ():
                if isinstance(value, dict | list):
                    dated = {"date": record["date"]} if "date" in record else {}
                    items = value if isinstance(value, list) else [value]
                    below[f"{place}.{key}".lstrip(".")] += (
                        dated | item if isinstance(item, dict) and not _is_keyed(item) else item
                        for item in items
                    )
    return below
