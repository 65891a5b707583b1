"""ClickHouse's native compressed blocks."""

from .._native.clickhouse import Compressor, Decompressor, compress, decompress
from ._file import open

__all__ = ["Compressor", "Decompressor", "compress", "decompress", "open"]
