"""The compressed body of an insert, kept so that every attempt sends the same bytes."""

from __future__ import annotations

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from .._errors import error_for
from .._native.clickhouse import Compressor
from .._native.http import is_gzip_file

if TYPE_CHECKING:
    from typing_extensions import Buffer

Data: TypeAlias = "Buffer | str | os.PathLike[str] | IO[bytes] | IO[str] | Iterable[Buffer | str]"

MAX_IN_MEMORY = 32 << 20
# The timeout applies to each piece as a whole.
_PIECE_SIZE = 1 << 20


class Body:
    """Blocks that wait in memory or, above MAX_IN_MEMORY, in a temporary file."""

    def __init__(self) -> None:
        self.raw_bytes = 0
        self.wire_bytes = 0
        self._parts: list[bytes] = []
        self._file: IO[bytes] | None = None

    def fill(self, data: Data, compressor: Compressor) -> None:
        self.compress(chunks_of(data, compressor.batch_size), compressor)

    def compress(self, chunks: Iterable[bytes | memoryview], compressor: Compressor) -> None:
        for chunk in chunks:
            self.raw_bytes += len(chunk)
            if blocks := compressor.compress(chunk):
                self._keep(blocks)
        self._keep(compressor.flush())

    @property
    def is_in_memory(self) -> bool:
        return self._file is None

    def close(self) -> None:
        if self._file:
            self._file.close()

    def __iter__(self) -> Iterator[bytes | memoryview]:
        for part in self._parts:
            yield from _slices(memoryview(part), _PIECE_SIZE)
        if self._file:
            self._file.seek(0)
            while piece := self._file.read(_PIECE_SIZE):
                yield piece

    def _keep(self, blocks: bytes) -> None:
        self.wire_bytes += len(blocks)
        self._parts.append(blocks)
        if self.wire_bytes > MAX_IN_MEMORY:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.writelines(self._parts)
            self._file.flush()  # A full disk must show now, not as a failed connection.
            self._parts.clear()


def chunks_of(data: Any, size: int) -> Iterator[bytes | memoryview]:
    if isinstance(data, os.PathLike):
        yield from _file_chunks(os.fsdecode(data), size)
    elif isinstance(data, str) or _is_buffer(data):
        yield from _split(data, size)
    elif hasattr(data, "read"):
        # None, from a file that would block, is not the end: `_split` refuses it.
        while (chunk := data.read(size)) not in (b"", ""):
            yield from _split(chunk, size)
    # A mapping or a data frame would give its keys, which the server might store as rows.
    elif isinstance(data, Iterable) and not hasattr(data, "keys"):
        for chunk in data:
            yield from _split(chunk, size)
    else:
        found = type(data).__name__
        raise TypeError(f"expected bytes, text, a file or an iterable of chunks, found {found}")


def _file_chunks(path: str, size: int) -> Iterator[bytes | memoryview]:
    # A name need not be UTF-8, but the core takes only that.
    opener = gzip.open if is_gzip_file(path.encode(errors="replace").decode()) else open
    try:
        with opener(path, "rb") as file:
            yield from chunks_of(file, size)
    except EOFError as error:
        raise error_for("TRUNCATED", f"{path} ends within its gzip data") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise error_for("CORRUPT", f"{path} is not valid gzip: {error}") from error


def _split(chunk: Any, size: int) -> Iterable[bytes | memoryview]:
    if isinstance(chunk, str):
        return (chunk[start : start + size].encode() for start in range(0, len(chunk), size))
    # The compressor reads `bytes` in place, but has to copy a slice.
    if isinstance(chunk, bytes) and len(chunk) <= 2 * MAX_IN_MEMORY:
        return (chunk,)
    if not _is_buffer(chunk):
        raise TypeError(f"expected a chunk of bytes or text, found {type(chunk).__name__}")
    view = memoryview(chunk)
    return _slices(view.cast("B"), size) if view.nbytes else ()


def _slices(view: memoryview, size: int) -> Iterator[memoryview]:
    return (view[start : start + size] for start in range(0, len(view), size))


def _is_buffer(data: Any) -> bool:
    try:
        memoryview(data).release()
    except TypeError:
        return False
    return True
