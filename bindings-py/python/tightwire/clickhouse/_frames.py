"""Takes pandas frames apart and puts them together. Only a call that has a frame imports this.

Numbers and times cross as bytes. Other values cross as objects, under the rules of rows.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy
import pandas  # type: ignore[import-untyped]

from .._native.arrow import ArrowInput, ColumnEncoder, FrameReader

_BLOCK_BYTES = 4 << 20
_FIRST_BLOCK_ROWS = 1024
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


def columns_of(frame: Any) -> list[tuple[str, Any]]:
    """The name and the array of each column, and of each level of the index that has a name."""
    if not isinstance(frame, pandas.DataFrame):
        found = f"{type(frame).__module__}.{type(frame).__name__}"
        raise TypeError(f"expected a pandas frame, found {found}: insert_arrow takes other kinds")
    levels = [
        (name, frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    return [(str(name), column.array) for name, column in [*levels, *frame.items()]]


def encoded(encoder: ColumnEncoder, arrays: Sequence[Any]) -> Iterator[bytes]:
    """Yields Native blocks of a few MiB each."""
    start, step, missing = 0, _FIRST_BLOCK_ROWS, (pandas.NA, pandas.NaT)
    while rows := min(step, len(arrays[0]) - start):
        columns = [_handed_over(array[start : start + rows]) for array in arrays]
        block = encoder.encode_frame(columns, rows, missing)
        yield block
        start, step = start + rows, max(1, min(64 * rows, rows * _BLOCK_BYTES // len(block)))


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


def read(reader: FrameReader) -> Any:
    blocks = list(iter(reader.read, None))
    columns = {
        at: _joined([block[at] for block in blocks], *description)
        for at, (_, *description) in enumerate(reader.columns)
    }
    frame = pandas.DataFrame(columns, copy=False)
    # A query may repeat a name, which a dict cannot.
    frame.columns = [name for name, *_ in reader.columns]
    return frame


def _joined(parts: list[Any], dtype: Any, takes_null: Any, zone: Any) -> Any:
    if dtype in ("str", "object"):
        objects = numpy.fromiter(itertools.chain.from_iterable(parts), object)
        return pandas.Series(objects, dtype=None if dtype == "str" else object, copy=False)
    values = numpy.frombuffer(bytearray().join(data for data, _ in parts), dtype)
    masks = (mask or bytes(len(data) // values.itemsize) for data, mask in parts)
    mask = numpy.frombuffer(bytearray().join(masks), bool)
    if values.dtype.kind in _MASKED_ARRAYS:
        return _MASKED_ARRAYS[values.dtype.kind](values, mask) if takes_null else values
    values[mask] = "NaT"
    times = pandas.Series(values, copy=False)
    return times.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else times
