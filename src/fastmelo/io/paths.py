"""Which files a source names, and reading several of them."""

import glob
import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from fastmelo.errors import LogError, MissingFileError, quoted
from fastmelo.games.parse.names import Names
from fastmelo.games.schema import Draft
from fastmelo.games.table import READING_THREADS
from fastmelo.io.files import FileReader
from fastmelo.io.options import Options
from fastmelo.io.progress import Progress
from fastmelo.parallel import in_order, shares_memory

type File = Path | IO[Any]

# A file up to this size is one task; a larger one is split into ranges, or streamed.
WHOLE_FILE_BYTES = 1 << 21
REMOTE_WHOLE_FILE_BYTES = 1 << 25


def is_file(source: Any) -> bool:
    if isinstance(source, str | os.PathLike):
        return True
    return hasattr(source, "read") and not hasattr(source, "shape")


def is_pipe(file: Any) -> bool:
    """Asked of the system, since on Windows a pipe says that it is seekable."""
    raw = getattr(file, "buffer", file)
    raw = getattr(raw, "raw", raw)
    return isinstance(raw, io.FileIO) and stat.S_ISFIFO(os.fstat(raw.fileno()).st_mode)


def expand(source: Any) -> list[File]:
    """The files that a path, a glob, `-` or a file object stands for."""
    if not isinstance(source, str | os.PathLike):
        return [sys.stdin.buffer if source is sys.stdin else source]
    if source == "-":
        return [sys.stdin.buffer]
    path = Path(source).expanduser()
    if os.path.isdir(path):  # noqa: PTH112 (unlike Path's, these accept a name that is too long)
        parts = [p for p in path.rglob("*.parquet") if not _is_hidden(p.relative_to(path))]
        if parts := [part for part in parts if part.is_file()]:
            return [*sorted(parts, key=_natural_order)]
        raise LogError(f"{path} is a folder; name its files, as in {path / '*.csv'}")
    if os.path.exists(path):  # noqa: PTH110
        return [path]
    matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not (files := [match for match in matches if not match.is_dir()]):
        raise MissingFileError(f"no such file: {path if len(str(path)) < 300 else quoted(path)}")
    return [*sorted(files, key=_natural_order)]


def _is_hidden(path: Path) -> bool:
    """Writers of datasets mark their logs and unfinished files so."""
    return any(part.startswith((".", "_")) for part in path.parts)


def _natural_order(path: Path) -> str:
    """So that round2 comes before round10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def size_of(file: File) -> int | None:
    return file.stat().st_size if isinstance(file, Path) and file.is_file() else None


def _read_whole(options: Options, names: Names | None, folder: Path, path: Path) -> list[Draft]:
    names = names or Names()
    return list(FileReader(options, names).drafts(path if Path.cwd() == folder else folder / path))


def drafts_of_files(
    files: list[File], options: Options, names: Names, progress: Progress
) -> Iterator[Iterable[Draft]]:
    """The drafts of each file in turn, runs of small files being read side by side."""
    local = shares_memory(options.executor)
    limit = WHOLE_FILE_BYTES if local else REMOTE_WHOLE_FILE_BYTES
    task = partial(_read_whole, options.portable(), names if local else None, Path.cwd())
    for small, run in groupby(files, lambda file: (size_of(file) or limit + 1) <= limit):
        if small:
            paths = [file for file in run if isinstance(file, Path)]
            results = in_order(task, paths, options.executor, READING_THREADS)
            for path, drafts in zip(paths, results, strict=True):
                yield drafts
                progress.finish_file(size_of(path))
        else:
            for file in run:
                yield FileReader(options, names, progress.advance).drafts(file)
                progress.finish_file(size_of(file))
