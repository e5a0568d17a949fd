"""Tables for a terminal or a file, with users' names kept as plain text."""

import sys
from itertools import chain
from pathlib import Path
from typing import Any

import click
import numpy as np

from fastmelo.atomic import replacing
from fastmelo.errors import printable

_IN_POINTS = ("rating", "deviation", "difference", "gap", "start", "stop")


def show_leaderboard(columns: dict[str, Any], out: str | None = None) -> None:
    show(for_reading(columns) if is_for_people(out) else columns, out)


def is_for_people(out: str | None) -> bool:
    return out is None or suffix_of(out) == ".md"


def suffix_of(out: str | None) -> str:
    return Path(out or "").suffix.lower()


def for_reading(columns: dict[str, Any]) -> dict[str, Any]:
    """A leaderboard with the rank in front, and the status only if some player is not ranked."""
    rest = {name: values for name, values in columns.items() if name != "rank"}
    if "rank_lower" in rest:
        ends = zip(rest["rank_lower"].tolist(), rest.pop("rank_upper").tolist(), strict=True)
        spans = Figures("" if best is None else f"{best}-{worst}" for best, worst in ends)
        rest = {
            n.replace("rank_lower", "ranks"): v for n, v in (rest | {"rank_lower": spans}).items()
        }
    if set(rest["status"]) <= {"ranked"}:
        del rest["status"]
    front = {name: rest.pop(name) for name in ("context",) if name in rest}
    return front | {"": columns["rank"]} | rest


def show(table: Any, out: str | None = None) -> None:
    """Print columns as a table, or write them where `--out` says."""
    columns = {name: table[name] for name in table}
    if out is not None:
        _write(columns, out)
        return
    # Importing rich's own tables would add a fifth to the time of a small run.
    from rich.cells import cell_len

    cells, textual = cells_of(columns)
    cells = [list(map(printable, column)) for column in cells]
    widths = [max(map(cell_len, column)) for column in cells]
    for number, row in enumerate(zip(*cells, strict=True)):
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        line = "  ".join(
            c + p if left else p + c for c, p, left in zip(row, pads, textual, strict=True)
        )
        click.secho(line.rstrip(), bold=not number)


def cells_of(columns: dict[str, Any]) -> tuple[list[list[str]], list[bool]]:
    """Each column as text under its heading, and whether it holds words."""
    cells = [[name, *_formatted(name, values)] for name, values in columns.items()]
    return cells, [len(values) > 0 and _is_text(values) for values in columns.values()]


def stacked(parts: list[dict[str, Any]]) -> dict[str, Any]:
    """Leaderboards one below another. One that has no `group` is all of the first."""
    columns: dict[str, Any] = {}
    for name, first in max(parts, key=len).items():
        values = [part.get(name, np.zeros(len(part["player"]), np.int32)) for part in parts]
        if isinstance(first, list):
            columns[name] = [*chain.from_iterable(values)]
        else:
            columns[name] = (np.ma if np.ma.isMaskedArray(first) else np).concatenate(values)
    return columns


class Figures(list[str]):
    """Numbers that are already formatted."""


def _is_text(values: Any) -> bool:
    return isinstance(next(iter(values)), str) and not isinstance(values, Figures)


def _formatted(name: str, values: Any) -> list[str]:
    if len(values) and isinstance(next(iter(values)), str):
        return list(map(str, values))
    if isinstance(values, np.ma.MaskedArray):
        return ["" if value is None else str(value) for value in values.tolist()]
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return list(map(str, array.astype("datetime64[D]")))
    layout = {"i": ",", "f": ".0f" if name in _IN_POINTS else ".4f"}.get(array.dtype.kind, "")
    return [format(value, layout) for value in array.tolist()]


def _write(columns: dict[str, Any], out: str) -> None:
    if suffix_of(out) == ".md":
        from fastmelo.report import markdown

        with replacing(out) as file:
            file.writelines(f"{line}\n".encode() for line in markdown.lines(*cells_of(columns)))
        return
    from fastmelo.io.write import write_columns

    if out != "-":
        with replacing(out) as file:
            write_columns(columns, file, suffix_of(out))
        return
    if sys.stdout.isatty():
        columns = {
            printable(name): list(map(printable, values)) if isinstance(values, list) else values
            for name, values in columns.items()
        }
    write_columns(columns, sys.stdout.buffer, ".csv")
