"""ClickHouse's compressed blocks and rows, and a client that sends and reads them over HTTP."""

from .._native.clickhouse import Compressor, Decompressor, compress, decompress
from ._file import open

__all__ = [
    "AsyncClient",
    "AsyncInserter",
    "Client",
    "Compressor",
    "Decompressor",
    "FlushResult",
    "InsertResult",
    "Inserter",
    "Typed",
    "compress",
    "decode_rows",
    "decompress",
    "encode_rows",
    "open",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._async.client import AsyncClient
    from ._async.inserter import AsyncInserter
    from ._base import InsertResult
    from ._batches import FlushResult
    from ._client import Client
    from ._inserter import Inserter
    from ._rows import decode_rows, encode_rows
    from ._values import Typed
else:
    # These modules take several times as long to import as all the rest.
    _HOMES = {
        "AsyncClient": "_async.client",
        "AsyncInserter": "_async.inserter",
        "Client": "_client",
        "FlushResult": "_batches",
        "InsertResult": "_base",
        "Inserter": "_inserter",
        "Typed": "_values",
        "decode_rows": "_rows",
        "encode_rows": "_rows",
    }

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            import importlib

            return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
