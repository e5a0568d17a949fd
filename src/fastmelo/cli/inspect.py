"""`fastmelo inspect`: how a log is read."""

from typing import Any

import click

from fastmelo.cli import arguments
from fastmelo.cli.flags import as_flags
from fastmelo.errors import LogError, printable
from fastmelo.games.games import Games
from fastmelo.io.layout.advice import spelled
from fastmelo.io.stream import open_log
from fastmelo.report import layout, tables

_SHOWN_GAMES = 5


@click.command()
@click.argument("file")
@arguments.reads_logs
def inspect(file: str, options: dict[str, Any]) -> None:
    """Show which columns are used and why, the first games, and what would be skipped."""
    log = open_log(file, None, options | {"errors": "skip"}, keeps_points=True, contests=True)
    first, problem = None, None
    try:
        for batch in log.batches(whole=True):
            first = first or Games._of(batch.take(slice(_SHOWN_GAMES)))
    except LogError as error:
        problem = error
    report = log.report
    for schema in report.schemas:
        roles, columns, reasons = zip(*layout.roles_of(schema), strict=True)
        tables.show({"role": roles, "column": columns, "why": reasons})
        found = layout.options_of(schema) | _settings(options)
        _section("The same, as options", as_flags(spelled(**found)), spelled(**found))
    if first is not None:
        _section("First games", *layout.sentences(first, report.schemas[0]))
    if report.schemas:
        skipped = [f"{count:,} {reason}" for reason, count in report.skipped.items()]
        _section(f"{report.games:,} games in {report.rows:,} rows; skipped", *skipped or ["none"])
    if problem is not None:
        raise problem
    if report.fault and options["errors"] != "skip":
        raise LogError(report.fault)


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    """The options that change what the columns mean, and that no layout implies."""
    names = ("header", "results", "dayfirst", "encoding", "format")
    ignored = {name: False for name, value in options.items() if value is False}
    return ignored | {name: options[name] for name in names if options.get(name) not in (None, {})}


def _section(title: str, *lines: str) -> None:
    click.secho(f"\n{title}:", bold=True)
    for line in lines:
        click.echo(f"  {printable(line)}")
