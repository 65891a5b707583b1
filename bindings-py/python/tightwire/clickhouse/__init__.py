"""ClickHouse's native compressed blocks, and a client that sends and reads them over HTTP."""

from .._native.clickhouse import Compressor, Decompressor, compress, decompress
from ._file import open

__all__ = ["Client", "Compressor", "Decompressor", "InsertResult", "compress", "decompress", "open"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._client import Client, InsertResult
else:

    def __getattr__(name: str) -> object:
        # urllib3 takes several times as long to import as all the rest.
        if name in ("Client", "InsertResult"):
            from . import _client

            return getattr(_client, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
