"""A body of blocks as a file object."""

from __future__ import annotations

import builtins
import io
import os
from _thread import RLock  # `threading` is slow to import.

from .._errors import error_for
from .._native.clickhouse import Compressor, Decompressor

TYPE_CHECKING = False  # Importing `typing` would double the time of `import tightwire`.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO, Any

    from typing_extensions import Buffer

_READ_BUFFER_SIZE = 256 << 10


def open(
    file: str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes],
    mode: str = "rb",
    *,
    method: str = "lz4",
    level: int | None = None,
    block_size: int = 1 << 20,
    max_output: int = 1 << 30,
    threads: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> IO[Any]:
    """Open a path or a binary file object that holds blocks, as `gzip.open` does.

    The mode is "r", "w", "x" or "a", then "b" (the default) or "t". Text is UTF-8 unless told
    otherwise. A file object that is passed in stays open. Threads may share the result: each
    call to it runs whole before the next starts.
    """
    access, kind = mode[:1], mode[1:]
    if access not in ("r", "w", "x", "a") or kind not in ("", "b", "t"):
        raise error_for("INVALID_ARGUMENT", f"mode must be like 'rb' or 'wt', found {mode!r}")
    if kind != "t" and (encoding, errors, newline) != (None, None, None):
        raise error_for("INVALID_ARGUMENT", "encoding, errors and newline need a text mode")

    # Check every option before the file is opened, since that may truncate it.
    encoding = encoding or "utf-8"
    io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)
    binary: _BufferedReader | _Writer
    if access == "r":
        decompressor = Decompressor(max_output=max_output, threads=threads)
        reader = _Reader(decompressor, *_open_binary(file, access))
        binary = _BufferedReader(reader)
    else:
        compressor = Compressor(method=method, level=level, block_size=block_size, threads=threads)
        binary = _Writer(compressor, *_open_binary(file, access))
    stream: Any = binary
    return _TextFile(stream, encoding, errors, newline) if kind == "t" else stream


def _open_binary(file: Any, access: str) -> tuple[IO[bytes], bool]:
    """Return the binary file, and whether we opened it and so must close it."""
    if isinstance(file, str | bytes | os.PathLike):
        return builtins.open(file, access + "b"), True
    if isinstance(file, io.TextIOBase) or not hasattr(file, "read" if access == "r" else "write"):
        raise TypeError(f"expected a path or a binary file, found {type(file).__name__}")
    return file, False


def _locked(method: Callable[..., Any]) -> Any:
    """Wrap a method of `io` so that it runs under its object's `_lock`."""

    def call(self: Any, *args: Any) -> Any:
        with self._lock:
            return method(self, *args)

    call.__doc__ = method.__doc__
    return call


# The next two wrappers run once for each line, where `with lock` would take a third of the time.
# They acquire inside `try`, so that a KeyboardInterrupt just after `acquire` cannot leave the lock
# held. If it comes while they wait for the lock, `release` raises RuntimeError, which they ignore.


def _locked_for_lines(method: Callable[[Any, Any], Any], default: Any = None) -> Any:
    """As `_locked`, but faster, for a method with one argument."""

    def call(self: Any, argument: Any = default, /) -> Any:
        lock = self._lock
        try:
            lock.acquire()
            return method(self, argument)
        finally:
            try:  # noqa: SIM105
                lock.release()
            except RuntimeError:
                pass

    call.__doc__ = method.__doc__
    return call


def _locked_next(readline: Callable[[Any], Any]) -> Any:
    """Make a `__next__` that reads a line under its object's `_lock`."""

    def next_line(self: Any) -> Any:
        lock = self._lock
        try:
            lock.acquire()
            line = readline(self)
        finally:
            try:  # noqa: SIM105
                lock.release()
            except RuntimeError:
                pass
        if not line:
            raise StopIteration
        return line

    return next_line


def _locked_readlines(base: Any, end: str | bytes) -> Any:
    """Make a `readlines` that takes its object's `_lock` once. `end` is the empty line."""

    def readlines(self: Any, hint: int | None = -1, /) -> Any:
        with self._lock:
            if hint is None or hint <= 0:
                return list(iter(base.readline.__get__(self), end))
            return base.readlines(self, hint)

    readlines.__doc__ = base.readlines.__doc__
    return readlines


class _TextFile(io.TextIOWrapper):
    """`TextIOWrapper` loses text if a second thread enters while the first waits for the file."""

    def __init__(self, binary: Any, encoding: str, errors: str | None, newline: str | None) -> None:
        self._lock = RLock()
        super().__init__(binary, encoding, errors, newline)

    __next__ = _locked_next(io.TextIOWrapper.readline)
    read = _locked(io.TextIOWrapper.read)
    readline = _locked_for_lines(io.TextIOWrapper.readline, -1)
    readlines = _locked_readlines(io.TextIOWrapper, "")
    write = _locked_for_lines(io.TextIOWrapper.write)  # `writelines` calls this for each line.
    flush = _locked(io.TextIOWrapper.flush)
    close = _locked(io.TextIOWrapper.close)


class _BufferedReader(io.BufferedReader):
    """`BufferedReader.readline` scans the buffer before it takes its lock, which tears lines."""

    def __init__(self, raw: _Reader) -> None:
        self._lock = RLock()
        super().__init__(raw, _READ_BUFFER_SIZE)

    __next__ = _locked_next(io.BufferedReader.readline)
    peek = _locked(io.BufferedReader.peek)
    read = _locked(io.BufferedReader.read)
    read1 = _locked(io.BufferedReader.read1)
    readinto = _locked(io.BufferedReader.readinto)
    readinto1 = _locked(io.BufferedReader.readinto1)
    readline = _locked_for_lines(io.BufferedReader.readline, -1)
    readlines = _locked_readlines(io.BufferedReader, b"")


class _Reader(io.RawIOBase):
    def __init__(self, decompressor: Decompressor, source: IO[bytes], owned: bool) -> None:
        self._decompressor = decompressor
        self._source = source
        self._owned = owned
        self._position = 0
        # `read` would wait for a full batch from a pipe that has a whole block ready.
        self._read_some = getattr(source, "read1", source.read)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Buffer) -> int:
        out = memoryview(buffer).cast("B")
        data = self._next(len(out))
        out[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._next(-1), b""))

    def close(self) -> None:
        super().close()
        if self._owned:
            self._source.close()

    def _next(self, max_length: int) -> bytes:
        data = self._decompressor.decompress(b"", max_length)
        while max_length and not data:
            try:
                chunk = self._read_some(self._decompressor.batch_size)
            except io.UnsupportedOperation:  # The source inherits `read1` but lacks the code.
                chunk = self._source.read(self._decompressor.batch_size)
            if chunk == b"":
                return self._decompressor.finish()
            data = self._decompressor.decompress(chunk, max_length)
        self._position += len(data)
        return data


class _Writer(io.BufferedIOBase):
    def __init__(self, compressor: Compressor, sink: IO[bytes], owned: bool) -> None:
        self._compressor = compressor
        self._sink = sink
        self._owned = owned
        self._position = 0
        self._lock = RLock()
        # Python raises KeyboardInterrupt as a call returns, and drops the call's result. Dropped
        # blocks would leave a gap in the file, so the compressor puts them straight into this list.
        self._unsent: list[bytes] = []
        self._sink_failed = False

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Buffer) -> int:
        with self._lock:
            self._check_usable()
            view = memoryview(data)
            size, step = view.nbytes, self._compressor.batch_size
            if size <= step:
                self._compressor._compress_onto(self._unsent, data)
                self._send()
            else:
                view = view.cast("B")
                for start in range(0, size, step):
                    self._compressor._compress_onto(self._unsent, view[start : start + step])
                    self._send()
            self._position += size
            return size

    def flush(self) -> None:
        """End the current block early, so that a reader can have all that was written."""
        with self._lock:
            self._check_usable()
            self._compressor._flush_onto(self._unsent)
            self._send()
            if hasattr(self._sink, "flush"):
                self._sink.flush()

    def close(self) -> None:
        with self._lock:
            try:
                super().close()
            finally:
                if self._owned:
                    self._sink.close()

    def _check_usable(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        if self._sink_failed:
            raise OSError("an earlier write failed, so the body is incomplete")

    def _send(self) -> None:
        if not self._unsent:
            return
        self._sink_failed = True  # Until the sink has taken everything.
        for blocks in self._unsent:
            while blocks:
                # An unbuffered file may take only a part. Some file-like objects return no count.
                taken = self._sink.write(blocks)
                if taken is None and isinstance(self._sink, io.RawIOBase):
                    raise BlockingIOError("the file is full and does not block")
                blocks = blocks[taken:] if isinstance(taken, int) else b""
        self._unsent, self._sink_failed = [], False
