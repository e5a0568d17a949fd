"""The arguments that several commands share: how to read a log, and which model to use."""

import functools
import json
import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import click

import fastmelo
from fastmelo import catalogue
from fastmelo.games.fields import FIELDS, OPTIONAL_FIELDS
from fastmelo.games.filters import AnyBut
from fastmelo.io.options import FORMATS

Command = Callable[..., None]

MODELS = {flag: name for name, (_, flag) in catalogue.MODELS.items() if flag}
_WITHOUT = {
    **{name: f"Ignore any column of {field.help}." for name, field in OPTIONAL_FIELDS.items()},
    "time": "Rate in input order.",
    "neutral": "The first player is at home or moves first in every game.",
    "game": "Count every row, even if it seems to be the other side's view of a game.",
    "header": "The first row is a game. Columns then go by number, from 0.",
}
_READING = [
    *(
        click.option(
            f"--{name.replace('_', '-')}", metavar="COLUMN", help=f"The column of {field.help}."
        )
        for name, field in FIELDS.items()
    ),
    click.option("--points", nargs=2, metavar="A B", help="The two columns of points."),
    click.option("--first-won", is_flag=True, help="The first player won every game."),
    click.option(
        "--results",
        multiple=True,
        metavar="TEXT=SCORE",
        help="The first player's score for a result so spelled, or none. May be repeated.",
    ),
    *(
        click.option(f"--no-{name.replace('_', '-')}", is_flag=True, help=text)
        for name, text in _WITHOUT.items()
    ),
    click.option("--format", type=click.Choice(FORMATS), help="If the name does not tell."),
    click.option("--encoding", help="If it is not UTF-8."),
    click.option("--dayfirst/--no-dayfirst", default=None, help="Whether 03/04 is in April."),
    click.option(
        "--where",
        multiple=True,
        metavar="COLUMN=VALUE",
        help="Keep only these games; also COLUMN!=VALUE and COLUMN~REGEX. May be repeated.",
    ),
    click.option(
        "--alias",
        "--aliases",
        "aliases",
        multiple=True,
        metavar="OLD=NEW",
        help="Another spelling of a player. May be repeated.",
    ),
    click.option(
        "--exclude",
        multiple=True,
        metavar="PLAYER",
        help="Leave out this player's games. May be repeated.",
    ),
    click.option(
        "--errors",
        type=click.Choice(["raise", "skip"]),
        default="raise",
        help="Whether to stop at a bad row, or to count it and go on.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Spread the work over a Dask cluster."),
]

files_argument = click.argument("files", nargs=-1, required=True, metavar="FILE...")
out_option = click.option(
    "--out",
    metavar="FILE",
    help="Write the whole table as .csv, .parquet, .json or .md; - for CSV on stdout.",
)
set_option = click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="A parameter, as in k_factor=20."
)


save_option = click.option("--save", metavar="FILE", help="Save the fitted model.")


context_option = click.option(
    "--in-context", metavar="NAME", help="On this surface or map, or in this other context."
)


def venue_options(command: Command) -> Command:
    neutral = click.option(
        "--neutral-venue", is_flag=True, help="Give the first player no advantage."
    )
    return neutral(context_option(command))


def table_options(command: Command) -> Command:
    anchor = click.option(
        "--anchor",
        "anchors",
        multiple=True,
        metavar="PLAYER=RATING",
        help="A rating that is given, for Bradley-Terry. May be repeated.",
    )
    covariate = click.option(
        "--covariate",
        "covariates",
        multiple=True,
        metavar="COLUMN",
        help="A number to control for, such as a difference in length. May be repeated.",
    )
    return anchor(covariate(command))


def model_option(default: str | None, **more: Any) -> Callable[[Command], Command]:
    choice = click.Choice(list(MODELS), case_sensitive=False)
    return click.option("--model", "kind", type=choice, default=default, show_default=True, **more)


def reads_logs(command: Command) -> Command:
    """Adds the reader's options, and passes them to the command as one dict, `options`."""

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        names = (*FIELDS, "format", "encoding", "dayfirst", "exclude", "errors")
        options = {name: value for name in names if (value := given.pop(name)) is not None}
        options |= {"where": _filters(given.pop("where")), "progress": True}
        options["aliases"] = dict(_pairs(given.pop("aliases")))
        options |= {name: False for name in _WITHOUT if given.pop(f"no_{name}")}
        scores = [
            s for s in (options.get("score"), given.pop("points"), given.pop("first_won")) if s
        ]
        if len(scores) > 1:
            raise ValueError("give only one of --score, --points and --first-won")
        options |= {"score": scores[0]} if scores else {}
        options["results"] = _results(given.pop("results"))
        with ExitStack() as stack:
            if address := given.pop("scheduler"):
                client = stack.enter_context(_dask_client(address))
                options["executor"] = client.get_executor(pure=False)
            command(options=options, **given)

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_READING), wrapper)


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs the dask extra: pip install distributed") from None
    return Client(address, timeout=10, set_as_default=False)


def _results(texts: tuple[str, ...]) -> dict[str, Any]:
    pairs = (text.rpartition("=")[::2] for text in texts)  # a result may hold the sign, as A=B does
    return {text: None if score == "none" else parse_value(score) for text, score in pairs}


def _filters(texts: tuple[str, ...]) -> dict[str, Any]:
    given: dict[str, dict[str, list[str]]] = {}
    for text in texts:
        if not (match := re.fullmatch(r"([^=~]+?)(!=|=|~)(.*)", text)):
            raise ValueError(
                f"--where takes COLUMN=VALUE, COLUMN!=VALUE or COLUMN~REGEX, not {text!r}"
            )
        given.setdefault(match[1], {}).setdefault(match[2], []).append(match[3])
    return {column: _filter(column, signs) for column, signs in given.items()}


def _filter(column: str, signs: dict[str, list[str]]) -> Any:
    (sign, values), *others = signs.items()
    if others or (sign == "~" and len(values) > 1):
        raise ValueError(f"--where may give {column!r} several values, but only one regex or sign")
    if sign != "~":
        return set(values) if sign == "=" else AnyBut(values)
    try:
        return re.compile(values[0])
    except re.error as error:
        raise ValueError(f"--where has a bad regex, {values[0]!r}: {error}") from None


def parse_value(text: str) -> Any:
    """JSON if it is, else the text."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def parse_settings(
    texts: tuple[str, ...], parse: Callable[[str], Any] = parse_value
) -> dict[str, Any]:
    return {name.replace("-", "_"): parse(value) for name, value in _pairs(texts)}


def _pairs(texts: tuple[str, ...]) -> list[tuple[str, str]]:
    if bad := [text for text in texts if "=" not in text]:
        raise ValueError(f"expected NAME=VALUE, not {bad[0]!r}")
    return [text.partition("=")[::2] for text in texts]


def make_model(kind: str, settings: tuple[str, ...] = (), anchors: tuple[str, ...] = ()) -> Any:
    params = parse_settings(settings)
    if bad := [text for text in anchors if "=" not in text]:
        raise ValueError(f"--anchor takes PLAYER=RATING, not {bad[0]!r}")
    if anchors:  # a name may hold the sign
        pairs = (text.rpartition("=")[::2] for text in anchors)
        params["anchors"] = {name: parse_value(rating) for name, rating in pairs}
    return getattr(fastmelo, MODELS[kind])().set_params(**params)
