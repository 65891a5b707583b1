from typing import final

from typing_extensions import Buffer

def compress(
    data: Buffer,
    *,
    method: str = "lz4",
    level: int | None = None,
    block_size: int = 1048576,
    threads: int | None = None,
) -> bytes: ...
def decompress(
    body: Buffer, *, max_output: int = 1073741824, threads: int | None = None
) -> bytes: ...

@final
class Compressor:
    def __new__(
        cls,
        *,
        method: str = "lz4",
        level: int | None = None,
        block_size: int = 1048576,
        threads: int | None = None,
    ) -> Compressor: ...
    def compress(self, chunk: Buffer) -> bytes: ...
    def flush(self) -> bytes: ...
    def _compress_onto(self, unsent: list[bytes], chunk: Buffer) -> None: ...
    def _flush_onto(self, unsent: list[bytes]) -> None: ...
    @property
    def batch_size(self) -> int: ...

@final
class Decompressor:
    def __new__(
        cls, *, max_output: int = 1073741824, threads: int | None = None
    ) -> Decompressor: ...
    def decompress(self, chunk: Buffer, max_length: int = -1) -> bytes: ...
    def finish(self) -> bytes: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def batch_size(self) -> int: ...
