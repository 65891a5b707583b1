"""Blocks as Python users make them without tightwire: liblz4 and ClickHouse's own CityHash."""

import struct

import lz4.block
from clickhouse_cityhash.cityhash import CityHash128

NONE, LZ4, ZSTD = 0x02, 0x82, 0x90
HEADER = struct.Struct("<BII")
HALVES = struct.Struct("<QQ")


def checksum(data):
    return HALVES.pack(*divmod(CityHash128(data), 1 << 64))


def block(method, payload, raw_size, compressed_size=None):
    """A block with a right checksum, whatever its other fields say."""
    size = HEADER.size + len(payload) if compressed_size is None else compressed_size
    rest = HEADER.pack(method, size, raw_size) + payload
    return checksum(rest) + rest


def compress(data, block_size=1 << 20):
    view, blocks = memoryview(data), []
    for start in range(0, len(data), block_size):
        raw = view[start : start + block_size]
        blocks.append(block(LZ4, lz4.block.compress(raw, store_size=False), len(raw)))
    return b"".join(blocks)


def decompress(body):
    start, parts = 0, []
    while start < len(body):
        _, size, raw_size = HEADER.unpack_from(body, start + 16)
        end = start + 16 + size
        if checksum(body[start + 16 : end]) != body[start : start + 16]:
            raise ValueError("checksum mismatch")
        payload = memoryview(body)[start + 25 : end]
        parts.append(lz4.block.decompress(payload, uncompressed_size=raw_size))
        start = end
    return b"".join(parts)


def swap_halves(body):
    return body[8:16] + body[:8] + body[16:]
