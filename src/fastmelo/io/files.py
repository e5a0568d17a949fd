"""From a path or a file object to drafts: unpacking it, and choosing its format."""

import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

from fastmelo._core.text.cells import MAX_RECORD_BYTES
from fastmelo.errors import LogError, warn
from fastmelo.games.parse.names import Names
from fastmelo.games.schema import Draft
from fastmelo.io.bytes import archives
from fastmelo.io.bytes.blocks import TRUNCATED, stream_drafts
from fastmelo.io.bytes.ranges import range_drafts
from fastmelo.io.bytes.source import ByteStream
from fastmelo.io.formats.csv import Csv
from fastmelo.io.formats.pgn import Pgn
from fastmelo.io.formats.text import HEAD_BYTES, TextFormat
from fastmelo.io.options import Options

SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "csv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), "arrow"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    ".pgn": "pgn",
    ".xlsx": "xlsx",
}
MAGIC = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow"}
_ZIP = b"PK\x03\x04"
_STARTS_PGN = re.compile(rb'^(\xef\xbb\xbf)?\[(Event|Site|Date|White|Result) +"', re.MULTILINE)
_HEAD_LINES = 200  # long records need a longer head, to show what their columns mean
_BLANK = b" \t\r\n\xef\xbb\xbf"


@dataclass(frozen=True)
class FileReader:
    """Reads one file. `advance` is told how many of its bytes have been used."""

    options: Options
    names: Names
    advance: Callable[[int], None] = lambda position: None

    def drafts(self, source: Path | IO[Any]) -> Iterator[Draft]:
        name = str(
            source if isinstance(source, Path) else getattr(source, "name", "") or "the file"
        )
        try:
            if isinstance(source, Path):
                with source.open("rb") as file:
                    yield from _named(self._of_file(file, name, source), name)
            else:
                yield from _named(self._of_file(source, name, None), name)
        except archives.DamagedError as error:
            raise LogError(f"{name}: the archive is damaged ({error})") from error
        except UnicodeError as error:
            raise LogError(f"{name}: not {self.options.encoding} text; check encoding=") from error
        except (PermissionError, io.UnsupportedOperation) as error:
            raise LogError(f"{name}: cannot be read ({error.strerror or error})") from error
        except LogError as error:
            joint = ", " if str(error).startswith("line ") else ": "
            raise LogError(f"{name}{joint}{error}") from None

    def _of_file(self, file: IO[Any], name: str, path: Path | None) -> Iterator[Draft]:
        raw = ByteStream.of_file(file)
        framed = raw.peek(8) == archives.PZSTD_HEADER
        stream = raw.decompressed()
        regular = path if path is not None and path.is_file() else None
        on_disk = regular if stream is raw else None  # the bytes can be read again from here
        head = stream.peek(HEAD_BYTES)
        kind = self.options.format or _format_of(name, head)
        if head.startswith(b"SQLite format 3"):
            raise LogError(
                "this is an SQLite database; export its games as CSV, or in Python pass the"
                " cursor of a query, as in fit(sqlite3.connect(path).execute(query))"
            )
        if head.startswith(_ZIP) and (kind != "xlsx" or name.lower().endswith(".zip")):
            yield from self._of_zip(on_disk or io.BytesIO(_whole(stream)))
        elif kind in ("parquet", "arrow"):
            from fastmelo.io.formats.columnar import columnar_drafts

            size = on_disk.stat().st_size if on_disk else 0
            source = str(on_disk) if on_disk else _whole(stream)
            yield from columnar_drafts(
                source, kind, self.options, self.names, lambda part: self.advance(int(part * size))
            )
        elif kind == "xlsx":
            from fastmelo.io.formats.excel import excel_drafts

            yield from excel_drafts(_whole(stream), self.options, self.names)
        else:
            if self.options.encoding is not None and not isinstance(file, io.TextIOBase):
                stream, on_disk, framed = stream.transcoded(self.options.encoding), None, False
                kind = self.options.format or _format_of(name, stream.peek(HEAD_BYTES))
            if (
                stream.truncated
                and not _breaks(stream.peek(HEAD_BYTES))
                and self.options.errors == "skip"
            ):
                warn(f"{name}: {TRUNCATED} before its first game")
                return
            for draft in self._of_text(stream, kind, regular if framed else on_disk, framed):
                self.advance(raw.position)
                yield draft

    def _of_text(
        self, stream: ByteStream, kind: str, path: Path | None, framed: bool
    ) -> Iterator[Draft]:
        head = stream.peek(HEAD_BYTES)
        if stream.truncated and self.options.errors == "raise":
            raise LogError(f'{TRUNCATED}; errors="skip" keeps any whole games before the cut')
        if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise LogError('line 1 is not UTF-8; give the encoding, such as encoding="utf-16"')
        if len(head) < HEAD_BYTES and not head.strip(_BLANK):
            return
        if kind == "json" and _is_document(stream):
            from fastmelo.io.formats.document import document_drafts

            yield from document_drafts(_whole(stream), self.options, self.names)
            return
        size = HEAD_BYTES
        while len(head) == size <= MAX_RECORD_BYTES and _breaks(head) < _HEAD_LINES:
            head = stream.peek(size := min(4 * size, MAX_RECORD_BYTES + 3))
        if len(head) == size and not _breaks(head[:-2]):
            raise LogError("line 1: a record is over 16 MiB; is this the right format?")
        text = _text_format(kind)(head, len(head) < size and not stream.truncated, self.options)
        skip_errors = self.options.errors == "skip"
        # Text shrinks about eightfold in pzstd's frames.
        if path is not None and path.stat().st_size > text.block_bytes // (8 if framed else 1):
            executor = self.options.executor
            yield from range_drafts(
                path, framed, text, self.names, executor, skip_errors, self.advance
            )
        else:
            stream.skip(text.body)
            yield from stream_drafts(stream, text, self.names, text.first_line, skip_errors)

    def _of_zip(self, source: Path | io.BytesIO) -> Iterator[Draft]:
        import zipfile

        try:
            with zipfile.ZipFile(source) as archive:
                if "xl/workbook.xml" in archive.namelist():
                    from fastmelo.io.formats.excel import excel_drafts

                    data = source.read_bytes() if isinstance(source, Path) else source.getvalue()
                    yield from excel_drafts(data, self.options, self.names)
                    return
                members = [
                    member
                    for member in archive.namelist()
                    if not member.endswith("/") and not PurePath(member).name.startswith(".")
                ]
                for member in [m for m in members if _suffix_format(m)] or members:
                    with archive.open(member) as file:
                        nested = file.peek(4).startswith(_ZIP)  # type: ignore[attr-defined]
                        if nested and not member.lower().endswith(".xlsx"):
                            raise LogError(f"{member} is an archive within an archive; unpack it")
                        yield from FileReader(self.options, self.names).drafts(file)
        except LogError, MemoryError:
            raise
        except Exception as error:  # each method of compression has errors of its own
            raise LogError(f"the zip archive is damaged, cut short or locked ({error})") from error


def _named(drafts: Iterator[Draft], name: str) -> Iterator[Draft]:
    for draft in drafts:
        draft.source = f"{name}: {draft.source}" if draft.source else name
        yield draft


def _is_document(stream: ByteStream) -> bool:
    """Whether JSON is one value, as against a record on each line."""
    if (head := stream.peek(HEAD_BYTES).lstrip(_BLANK)).startswith(b"["):
        return True
    if not _breaks(head):
        head = stream.peek(MAX_RECORD_BYTES).lstrip(_BLANK)
    first, *rest = re.split(rb"[\r\n]", head.rstrip(), maxsplit=1)
    if rest:
        return first.rstrip().endswith((b"{", b"[", b",", b":"))
    return bool(re.search(rb'\[\s*\{|\},\s*"[^"]*":\s*\{', first))


def _breaks(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


def _whole(stream: ByteStream) -> bytes:
    try:
        return b"".join(stream)
    except EOFError:
        raise LogError(TRUNCATED) from None


def _suffix_format(name: str) -> str | None:
    path = PurePath(name.lower())
    return SUFFIXES.get(
        PurePath(path.stem).suffix if path.suffix in archives.SUFFIXES else path.suffix
    )


def _format_of(name: str, head: bytes) -> str:
    for magic, kind in MAGIC.items():
        if head.startswith(magic):
            return kind
    if kind_named := _suffix_format(name):
        return kind_named
    if _STARTS_PGN.search(head):
        return "pgn"
    return "json" if head.lstrip(_BLANK).startswith((b"{", b"[")) else "csv"


def _text_format(kind: str) -> Callable[[bytes, bool, Options], TextFormat]:
    if kind in ("json", "jsonl", "ndjson"):
        from fastmelo.io.formats.json import JsonLines

        return JsonLines
    return Pgn if kind == "pgn" else Csv
