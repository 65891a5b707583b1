"""Takes pandas frames apart and puts them together. Only a call that has a frame imports this.

Numbers and times cross as bytes. Other values cross as objects, under the rules of rows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy
import pandas  # type: ignore[import-untyped]

from .._native.arrow import ArrowInput, ColumnEncoder, FrameReader
from ._arrow import Columns

_BLOCK_BYTES = 4 << 20
_FIRST_BLOCK_ROWS = 1024
_OBJECTS_PER_STEP = 8192
_MASKED_ARRAYS: dict[str, Any] = {
    "b": pandas.arrays.BooleanArray,
    "i": pandas.arrays.IntegerArray,
    "u": pandas.arrays.IntegerArray,
    "f": pandas.arrays.FloatingArray,
}
# NumPy's types as Arrow's C interface spells them.
_FORMATS = {
    numpy.dtype(dtype): spelling
    for dtype, spelling in [
        *zip(["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"], "bcsilCSIL", strict=True),
        *zip(["f2", "f4", "f8"], "efg", strict=True),
        *((f"datetime64[{unit}]", f"ts{unit[0]}:") for unit in ["s", "ms", "us", "ns"]),
        *((f"timedelta64[{unit}]", f"tD{unit[0]}") for unit in ["s", "ms", "us", "ns"]),
    ]
}


class _Numbers(NamedTuple):
    format: str
    values: bytes
    mask: bytes
    masks_nan: bool = False


def columns_of(frame: Any, block_bytes: int = _BLOCK_BYTES) -> Columns:
    """Each column, and each level of the index that has a name."""
    if not isinstance(frame, pandas.DataFrame):
        found = f"{type(frame).__module__}.{type(frame).__name__}"
        raise TypeError(f"expected a pandas frame, found {found}: insert_arrow takes other kinds")
    levels = [
        (name, frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    columns = [*levels, *frame.items()]
    names, arrays = [str(name) for name, _ in columns], [column.array for _, column in columns]
    return Columns(names, lambda encoder: _encoded(encoder, arrays, block_bytes))


def _encoded(encoder: ColumnEncoder, arrays: Sequence[Any], block_bytes: int) -> Iterator[bytes]:
    """Yields Native blocks of about `block_bytes` each."""
    start, step, missing = 0, _FIRST_BLOCK_ROWS, (pandas.NA, pandas.NaT)
    while rows := min(step, len(arrays[0]) - start):
        columns = [_handed_over(array[start : start + rows]) for array in arrays]
        block = encoder.encode_frame(columns, rows, missing)
        yield block
        start, step = start + rows, max(1, min(64 * rows, rows * block_bytes // len(block)))


def _handed_over(array: Any) -> _Numbers | ArrowInput | list[Any]:
    dtype = array.dtype
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        import pyarrow  # type: ignore[import-untyped]

        return ArrowInput(pyarrow.table({"values": array.__arrow_array__()}))
    if type(array) in _MASKED_ARRAYS.values():
        values = array.to_numpy(dtype.numpy_dtype, na_value=dtype.type(0))
        return _Numbers(_FORMATS[values.dtype], values.tobytes(), array.isna().tobytes())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        values = array.tz_convert(None).to_numpy()
        return _Numbers(_FORMATS[values.dtype] + "UTC", values.tobytes(), array.isna().tobytes())
    # NumPy would turn categories of integers into floats if one is missing.
    values = numpy.asarray(array.astype(object) if dtype.name == "category" else array)
    if spelling := _FORMATS.get(values.dtype):
        mask = pandas.isna(values).tobytes()
        return _Numbers(spelling, values.tobytes(), mask, masks_nan=values.dtype.kind == "f")
    objects: list[Any] = values.tolist()
    return objects


def read(reader: FrameReader, pause: Callable[[], object] = lambda: None) -> Any:
    """The whole frame. It holds the GIL only briefly between two calls of `pause`."""
    parts: list[list[Any]] = [[] for _ in reader.columns]
    while (block := reader.read(pause)) is not None:
        for column, part in zip(parts, block, strict=True):
            # The garbage collector would visit each item of a list, and skips those of an array.
            column.append(numpy.fromiter(part, object) if isinstance(part, list) else part)
            pause()
    columns = {}
    for at, (_, dtype, takes_null, zone) in enumerate(reader.columns):
        if dtype in ("str", "object"):
            columns[at] = _joined_objects(parts[at], dtype == "str", pause)
        else:
            columns[at] = _joined_numbers(parts[at], dtype, takes_null, zone)
        while parts[at]:  # Freeing millions of strings takes time too.
            parts[at].pop()
            pause()
    frame = pandas.DataFrame(columns, copy=False)
    # A query may repeat a name, which a dict cannot.
    frame.columns = [name for name, *_ in reader.columns]
    return frame


def _joined_objects(parts: list[Any], is_text: bool, pause: Callable[[], object]) -> Any:
    def pieces() -> Iterator[Any]:
        for part in parts:
            for start in range(0, len(part), _OBJECTS_PER_STEP):
                pause()
                yield part[start : start + _OBJECTS_PER_STEP]

    if is_text and (text := _as_text(pieces(), pause)) is not None:
        return text
    objects, end = numpy.empty(sum(map(len, parts)), object), 0
    for piece in pieces():
        objects[end : end + len(piece)] = piece
        end += len(piece)
    return pandas.Series(objects, dtype=object, copy=False)


def _as_text(pieces: Iterator[Any], pause: Callable[[], object]) -> Any:
    """A series in pandas's type for text, or None if pandas would not choose that for the whole."""
    series, dtype = [], None
    for piece in pieces:
        series.append(inferred := pandas.Series(piece, copy=False))
        if inferred.dtype != object:
            dtype = inferred.dtype
        elif not inferred.isna().all():  # It has bytes, or this version has no such type.
            return None
    if dtype is None:
        return None
    for at, piece in enumerate(series):
        series[at] = piece.astype(dtype)
        pause()
    return pandas.concat(series, ignore_index=True)


def _joined_numbers(parts: list[Any], dtype: str, takes_null: bool, zone: str | None) -> Any:
    def joined(buffers: list[bytes], dtype: Any) -> Any:
        # NumPy copies without the GIL, which `bytearray.join` does not.
        arrays = [numpy.frombuffer(buffer, "u1") for buffer in [b"", *buffers]]
        return numpy.concatenate(arrays).view(dtype)

    values = joined([data for data, _ in parts], dtype)
    mask = joined([mask or bytes(len(data) // values.itemsize) for data, mask in parts], bool)
    if values.dtype.kind in _MASKED_ARRAYS:
        return _MASKED_ARRAYS[values.dtype.kind](values, mask) if takes_null else values
    values[mask] = "NaT"
    times = pandas.Series(values, copy=False)
    return times.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else times
