"""Replacing a file all at once."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write beside `path`, and move the result over it only if the block completes."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
        with target.open("wb") as file:
            yield file
        return
    target = target.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no such folder")
    # One name for every draft, so that the next write takes up what a killed one left.
    draft = target.with_name(f".{target.name[:100]}.tmp")
    with _drafting(draft, target) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _moved_or_removed(draft: Path, target: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    draft.replace(target)


if sys.platform == "win32":

    @contextmanager
    def _drafting(draft: Path, target: Path) -> Iterator[BinaryIO]:
        """Windows cannot move an open file, so the lock is on another."""
        from filelock import FileLock

        with FileLock(f"{draft}.lock"), _moved_or_removed(draft, target), draft.open("wb") as file:
            yield file

else:
    import fcntl

    @contextmanager
    def _drafting(draft: Path, target: Path) -> Iterator[BinaryIO]:
        with _alone_with(draft) as file, _moved_or_removed(draft, target):
            if target.exists():
                shutil.copymode(target, draft)
            yield file

    def _alone_with(draft: Path) -> BinaryIO:
        """The draft, empty, once no other writer has it. The lock ends when it is closed."""
        while True:
            file = os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666), "wb")
            fcntl.flock(file, fcntl.LOCK_EX)
            with suppress(FileNotFoundError):  # the writer before may have moved it into place
                if os.path.samestat(os.fstat(file.fileno()), draft.stat()):
                    file.truncate()
                    return file
            file.close()
