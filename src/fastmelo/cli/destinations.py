"""Refusing a bad destination before the work, not after. No command overwrites a log."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from fastmelo.cli.output import pyplot_for_files

TABLE_SUFFIXES = (".csv", ".parquet", ".json", ".md")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
LOG_SUFFIXES = (".parquet", ".csv")


def is_model(path: Path) -> bool:
    import zipfile

    return (
        path.is_file() and zipfile.is_zipfile(path) and zipfile.Path(path, "fastmelo.npy").exists()
    )


def _check(
    path: str, suffixes: tuple[str, ...], inputs: list[Any], replaces: Callable[[Path], bool]
) -> None:
    target = Path(path).expanduser()
    if suffixes and target.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    if target.is_dir() or not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder, or is in one that does not exist")
    if target.exists() and any(isinstance(f, os.PathLike) and target.samefile(f) for f in inputs):
        raise ValueError(f"{path} is also an input; choose another name")
    if target.is_file() and target.stat().st_size and not replaces(target):
        raise ValueError(
            f"{path} exists, and may be a log or other work of yours; choose another name, or"
            " remove it first"
        )


def check_log(path: str, inputs: list[Any]) -> None:
    _check(path, LOG_SUFFIXES, inputs, lambda _: False)


def check(
    inputs: list[Any],
    out: str | None,
    plot: str | None = None,
    save: str | None = None,
    *,
    page: bool = False,
) -> None:
    """For a command's table, picture and model, each of which may replace only its like."""
    if out not in (None, "-"):
        from fastmelo.cli.own_tables import is_own_table

        _check(str(out), TABLE_SUFFIXES + (".html",) * page, inputs, is_own_table)
    if plot is not None:
        _check(plot, PLOT_SUFFIXES, inputs, lambda _: True)
        pyplot_for_files()
    if save is not None:
        _check(save, (), inputs, is_model)
        if Path(save).resolve() in (Path(path).resolve() for path in (out, plot) if path):
            raise ValueError(f"{save} is named for two outputs; choose another name")


def holding(save: str | None) -> AbstractContextManager[object]:
    """Wait until no other run, or program that follows docs/live.md, is changing this model."""
    target = None if save is None else Path(save).expanduser().resolve()
    if target is None or (target.exists() and not target.is_file()):
        return nullcontext()
    from filelock import FileLock

    return FileLock(f"{target}.lock")
