"""`fastmelo predict`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import fastmelo
from fastmelo.cli import arguments, destinations, output
from fastmelo.errors import UnknownPlayerError
from fastmelo.games.fields import FIELDS
from fastmelo.games.games import Games
from fastmelo.io.paths import expand
from fastmelo.io.stream import open_log
from fastmelo.metrics import OUTCOMES
from fastmelo.models.base import PlayerModel
from fastmelo.report import tables

_NAMED_STRANGERS = 5  # each suggestion searches every name


@click.command()
@click.argument("source")
@click.argument("pair", nargs=-1, metavar="[A B]")
@click.option("--fixtures", metavar="FILE", help="Predict every row of this log instead of a pair.")
@arguments.venue_options
@arguments.model_option("melo")
@arguments.set_option
@arguments.out_option
@arguments.reads_logs
def predict(
    source: str,
    pair: tuple[str, ...],
    fixtures: str | None,
    neutral_venue: bool,
    in_context: str | None,
    kind: str,
    settings: tuple[str, ...],
    out: str | None,
    options: dict[str, Any],
) -> None:
    """Print A's chances against B. SOURCE is a saved model, or a log to rate."""
    if len(pair) == 1 and fixtures is None and Path(pair[0]).is_file():
        fixtures = pair[0]
        pair = ()
    if len(pair) != (0 if fixtures else 2):
        raise ValueError("give two players, or a file with --fixtures")
    destinations.check([*expand(source), *expand(fixtures or source)], out)
    model = model_from(source, kind, settings, options)
    for player in pair:
        model.rating(player)
    games = read_fixtures(fixtures or [pair], options if fixtures else {}, model)
    where = {"neutral": neutral_venue or None, "context": in_context and [in_context]}
    with strangers_named(model, games):
        batch = model._fixtures(games, where)
        chances, expected = model._outcomes(batch).T, model._predict(batch)
    a, b = (games.players[side].tolist() for side in (games.a, games.b))
    outcomes = dict(zip(OUTCOMES, chances.copy(), strict=True))
    tables.show({"a": a, "b": b, "expected": expected} | outcomes, out)


def model_from(
    source: str, kind: str, settings: tuple[str, ...], options: dict[str, Any]
) -> PlayerModel:
    """A saved model, or one fitted to a log."""
    if source.lower().endswith(".npz") or destinations.is_model(Path(source)):
        model = fastmelo.load(source)
    else:
        model = arguments.make_model(kind, settings).fit(source, **options)
    if not isinstance(model, PlayerModel):
        raise ValueError(f"{source} holds {model!r}, which knows ratings but no players")
    return model


def read_fixtures(source: Any, options: dict[str, Any], model: Any = None) -> Games:
    of_result = [name for name, field in FIELDS.items() if field.of_result]
    shared = {k: v for k, v in options.items() if k != "where" and k not in of_result}
    reading = model._reading(fitted=True) if model else {}
    covariates = {name: reading[name] for name in ("extras", "may_lack") if "extras" in reading}
    return Games._of(open_log(source, None, shared, fixtures=True, **covariates).whole())


@contextmanager
def strangers_named(model: PlayerModel, games: Games) -> Iterator[None]:
    """With who may have been meant, in place of the library's shorter warning."""
    known = set(model.players_)
    strangers = [
        player for player in games.players if player not in known and player.lower() != "bye"
    ]
    for player in strangers[:_NAMED_STRANGERS]:
        try:
            model.rating(player)
        except UnknownPlayerError as error:
            output.note(f"warning: taken for a newcomer: {error}")
    if len(strangers) > _NAMED_STRANGERS:
        output.note(f"warning: and {len(strangers) - _NAMED_STRANGERS:,} more newcomers")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "unseen players")
        yield
