"""Arrow arrays as raw columns, without copying their text."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array
from fastmelo.games.categories import Categorical
from fastmelo.games.columns import Column, as_text, column_of, joined

_TEXT_OFFSETS = {
    pa.string(): np.int32,
    pa.binary(): np.int32,
    pa.large_string(): np.int64,
    pa.large_binary(): np.int64,
}
_CATEGORIES_PER_ROW = 8  # with more, rows are cheaper decoded than read through them all
_MAX_TEXT_BYTES = 2**31 - 1  # what a text column's offsets reach


def column_of_arrow(array: Any) -> Column:
    """Nulls become empty text, NaN or NaT."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    kind = array.type
    if not len(array):
        return Text.of([])
    if getattr(kind, "extension_name", None) == "pandas.period":
        return column_of(array.to_pandas().dt.to_timestamp().to_numpy())
    if pa.types.is_dictionary(kind):
        if array.null_count or len(array.dictionary) > _CATEGORIES_PER_ROW * len(array):
            values = array.dictionary
            viewed = values.type == pa.string_view()
            return column_of_arrow(
                (values.cast(pa.string()) if viewed else values).take(array.indices)
            )
        return column_of_arrow(array.dictionary).take(_values(array.indices).astype(np.intp))
    if kind in _TEXT_OFFSETS:
        return _text(array.fill_null("") if array.null_count else array)
    if pa.types.is_date32(kind) or pa.types.is_timestamp(kind):
        return _moments(array)
    if pa.types.is_floating(kind):
        return _values(array.fill_null(np.nan) if array.null_count else array)
    if pa.types.is_integer(kind) and not array.null_count:
        return _values(array)
    if pa.types.is_boolean(kind) or pa.types.is_duration(kind) or pa.types.is_date64(kind):
        return column_of(array.to_numpy(zero_copy_only=False))
    try:
        return column_of_arrow(array.cast(pa.string()))
    except pa.ArrowException:
        return column_of(array.to_pylist())


def categorical_of(array: Any) -> Categorical | None:
    """A whole column, if it is a dictionary of text whose rows repay converting it once."""
    if not pa.types.is_dictionary(kind := array.type) or not (
        kind.value_type in _TEXT_OFFSETS or kind.value_type == pa.string_view()
    ):
        return None
    chunks = [chunk for chunk in getattr(array, "chunks", [array]) if len(chunk)]
    dictionaries: list[Any] = []
    firsts, count = [], 0  # each chunk's first category among them all
    for chunk in chunks:
        if not (dictionaries and chunk.dictionary.equals(dictionaries[-1])):
            dictionaries.append(chunk.dictionary)
            count += len(chunk.dictionary)
        firsts.append(count - len(chunk.dictionary))
    size = count + sum(dictionary.get_total_buffer_size() for dictionary in dictionaries)
    if not 0 < count <= _CATEGORIES_PER_ROW * len(array) or size > _MAX_TEXT_BYTES:
        return None
    texts = [as_text(column_of_arrow(dictionary)) for dictionary in dictionaries]
    texts += [Text.of([""])] if array.null_count else []
    parts = [_indices(chunk, first, count) for chunk, first in zip(chunks, firsts, strict=True)]
    return Categorical(texts[0] if len(texts) == 1 else joined(texts), parts)


def dictionary_of_pandas(values: Any) -> Any:
    """A `pandas.Categorical` of strings as Arrow, by a shorter way than pyarrow's own."""
    codes = values.codes
    indices = pa.array(codes, mask=codes < 0 if len(codes) and codes.min() < 0 else None)
    names = pa.array(values.categories.array)
    names = names.combine_chunks() if isinstance(names, pa.ChunkedArray) else names
    return pa.DictionaryArray.from_arrays(indices, names, safe=False)


def dictionary_of_polars(series: Any) -> Any:
    """A categorical polars series as Arrow; any other as it is.

    polars' own export hashes every row, and it checks all of an Enum whenever asked for its type.
    """
    import polars as pl

    kind = series.dtype
    if not isinstance(kind, pl.Enum | pl.Categorical):
        return series
    codes = series.to_physical()
    if isinstance(kind, pl.Enum):
        names = kind.categories
    else:  # its codes are shared by every such column in the process, so they may be sparse
        top = codes.max()
        if top is None or top >= _CATEGORIES_PER_ROW * len(codes) or not hasattr(codes.cat, "to"):
            return series
        every = pl.int_range(top + 1, dtype=pl.UInt32, eager=True).cast(codes.dtype)
        names = every.cat.to(kind, strict=False).cast(pl.String)
    dictionary = names.to_arrow()
    chunks = [
        pa.DictionaryArray.from_arrays(chunk, dictionary, safe=False)
        for chunk in pa.chunked_array(codes).chunks
    ]
    return pa.chunked_array(chunks) if chunks else series


def _indices(chunk: Any, first: int, null: int) -> Array:
    indices = _values(chunk.indices)
    if first or chunk.null_count:
        indices = indices.astype(np.int32) + first
    if chunk.null_count:
        indices[chunk.is_null().to_numpy(zero_copy_only=False)] = null
    return indices


def flattened(columns: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """With each field of a struct as a column of its own, by its dotted path."""
    found: dict[str, Any] = {}
    for name, array in columns:
        if pa.types.is_struct(array.type):
            names = (f"{name}.{field.name}" for field in array.type)
            found |= flattened(zip(names, array.flatten(), strict=True))
        else:
            found[name] = array
    return found


def _values(array: Any, dtype: Any = None) -> Array:
    if dtype is None:
        signed = pa.types.is_signed_integer(array.type)
        letter = "f" if pa.types.is_floating(array.type) else "i" if signed else "u"
        dtype = f"{letter}{array.type.bit_width // 8}"
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def _moments(array: Any) -> Array:
    if array.null_count:
        moments: Array = array.to_numpy(zero_copy_only=False)
        return moments
    if pa.types.is_date32(array.type):
        return _values(array, np.int32).astype("datetime64[D]")
    return _values(array, f"datetime64[{array.type.unit}]")


def _text(array: Any) -> Text:
    _, offset_buffer, data_buffer = array.buffers()
    count = array.offset + len(array) + 1
    offsets = np.frombuffer(offset_buffer, _TEXT_OFFSETS[array.type], count)[array.offset :]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] :]
    offsets = (offsets - offsets[0]).astype(np.int32, copy=False)
    return Text(data, offsets[:-1], offsets[1:])
