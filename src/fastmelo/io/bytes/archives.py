"""Decoding gz, bz2, xz and zst. The `open` of bz2 and lzma stops silently at a damaged stream."""

import zlib
from collections.abc import Callable, Iterator
from typing import Any

OUTPUT_BYTES = 1 << 18  # decoded at a time: stays in cache, and bounds what a bomb can do
PZSTD_HEADER = b"\x50\x2a\x4d\x18\x04\0\0\0"  # then the size of the frame that follows
SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".zip")


class DamagedError(Exception):
    """Compressed data that does not decode."""


class _Gzip:
    """zlib's decoder with the interface of the other three."""

    def __init__(self) -> None:
        self._decoder = zlib.decompressobj(31)
        self.needs_input, self.eof, self.unused_data = True, False, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        decoder = self._decoder
        output = decoder.decompress(decoder.unconsumed_tail + data, max_length)
        self.needs_input = not decoder.unconsumed_tail and len(output) < max_length
        self.eof, self.unused_data = decoder.eof, decoder.unused_data
        return output


def _bz2() -> Any:
    import bz2

    return bz2.BZ2Decompressor()


def _xz() -> Any:
    import lzma

    return lzma.LZMADecompressor()


def zstd_decoder() -> Any:
    from compression import zstd

    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31})


def decoder_for(head: bytes) -> Callable[[], Any] | None:
    """What decodes a file that starts so, if it is compressed."""
    if head.startswith(b"\x1f\x8b"):
        return _Gzip
    if head.startswith(b"BZh") and head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return _bz2
    if head.startswith(b"\xfd7zXZ\0"):
        return _xz
    if head.startswith(b"\x28\xb5\x2f\xfd") or head[1:4] == b"\x2a\x4d\x18":
        return zstd_decoder
    return None


def decode(chunks: Iterator[bytes], new_decoder: Callable[[], Any]) -> Iterator[bytes]:
    """Decode one stream after another. All that precedes a cut is yielded before EOFError."""
    decoder = None
    for data in chunks:
        while data or (decoder is not None and not decoder.needs_input):
            if decoder is None:
                if not (data := data.lstrip(b"\0")):  # legal padding between streams
                    break
                decoder = new_decoder()
            try:
                output = decoder.decompress(data, OUTPUT_BYTES)
            except MemoryError:
                raise
            except Exception as error:  # each library has an error of its own
                raise DamagedError(str(error)) from error
            yield output
            data = b""
            if decoder.eof:
                data, decoder = decoder.unused_data, None
    if decoder is not None:
        raise EOFError
