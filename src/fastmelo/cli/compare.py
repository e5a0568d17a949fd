"""`fastmelo compare`."""

from typing import Any

import click
import numpy as np

import fastmelo
from fastmelo.cli import arguments, destinations, output
from fastmelo.io.stream import open_log
from fastmelo.report import tables

_RECORD = ["games", "wins", "draws", "losses"]


@click.command()
@arguments.files_argument
@click.option(
    "--of", "chosen", multiple=True, metavar="PLAYER", help="Whom to compare. May be repeated."
)
@click.option(
    "--top",
    type=click.IntRange(2, 1000),
    default=6,
    show_default=True,
    help="How many leaders to compare, if no player is named.",
)
@click.option("--matrix", is_flag=True, help="Print only the superiorities, as a square.")
@arguments.set_option
@arguments.table_options
@arguments.out_option
@arguments.reads_logs
def compare(
    files: tuple[str, ...],
    chosen: tuple[str, ...],
    top: int,
    matrix: bool,
    settings: tuple[str, ...],
    anchors: tuple[str, ...],
    covariates: tuple[str, ...],
    out: str | None,
    options: dict[str, Any],
) -> None:
    """Say how surely one player is stronger than another, by Bradley-Terry, and their record."""
    if len(set(chosen)) == 1:
        raise ValueError("name two or more players, each with --of")
    log = open_log(list(files), None, options, uses=("group",), extras=covariates)
    destinations.check(log.files, out=out)
    games, model = log.games(), arguments.make_model("bradley-terry", settings, anchors)
    model.fit(games, covariates=covariates)
    names = list(dict.fromkeys(chosen)) or model._ranking(top=top, ranked=True)["player"]
    difference, deviation, superiority = model._compared(model._numbers(names))
    if matrix:
        corner = "_" * ("player" in names) * max(map(len, names)) + "player"
        tables.show({corner: names} | dict(zip(names, superiority.T.copy(), strict=True)), out)
    else:
        pairs = np.triu_indices(len(names), 1)
        a, b = ([names[at] for at in side] for side in pairs)
        met = fastmelo.head_to_head(games, names).set_index(["player", "opponent"])[_RECORD]
        met = met.reindex(list(zip(a, b, strict=True)), fill_value=0)
        fitted = {"difference": difference, "deviation": deviation, "superiority": superiority}
        columns = {name: values[pairs] for name, values in fitted.items()}
        columns |= {name: met[name].to_numpy() for name in _RECORD}
        tables.show({"player": a, "opponent": b} | columns, out)
    output.summarise(log.report)
    output.describe(model)
