"""Columns for every codec on every type that it allows, and values that strain the codecs."""

import math
import random
import struct
from typing import NamedTuple

INTEGERS = {f"{sign}Int{8 * width}": width for width in (1, 2, 4, 8) for sign in ("U", "")}
WIDE_INTEGERS = {"UInt128": 16, "Int128": 16, "UInt256": 32, "Int256": 32}
FLOATS = {"Float32": 4, "Float64": 8}
TIMES = {"Date": 2, "Date32": 4, "DateTime": 4, "DateTime64(3)": 8}
DECIMALS = {"Decimal32(2)": 4, "Decimal64(2)": 8}
WIDE_DECIMALS = {"Decimal128(2)": 16, "Decimal256(2)": 32}
ENUMS = {"Enum8('a' = -100, 'b' = 0, 'c' = 5)": 1, "Enum16('a' = -100, 'b' = 0, 'c' = 5)": 2}
NARROW = INTEGERS | TIMES | DECIMALS
FOR_T64 = NARROW | ENUMS | {"IPv4": 4, "Time": 4, "Time64(3)": 8}
SIGNED = {"Int16": 2, "Int64": 8}

TYPES_OF_CODECS = {
    "Delta": NARROW | FLOATS,
    "DoubleDelta": NARROW | FLOATS,
    "Gorilla": NARROW | FLOATS,
    "T64": FOR_T64,
    "T64('bit')": FOR_T64,
    "GCD": NARROW | WIDE_INTEGERS | WIDE_DECIMALS,
    "FPC": FLOATS,
    "FPC(1)": FLOATS,
    "FPC(13)": FLOATS,
    "FPC(18)": FLOATS,
    # A codec's width need not divide a block that holds narrower values, or another codec's output.
    "Delta(8)": {"UInt8": 1},
    "DoubleDelta(8)": {"UInt8": 1},
    "Gorilla(8)": {"UInt8": 1},
    "Delta, T64": SIGNED,
    "Delta, GCD": SIGNED,
    "Delta, FPC": FLOATS,
    "Delta, ZSTD": SIGNED,
    "Delta, LZ4HC": SIGNED,
    "Delta, Default": SIGNED,
    "DoubleDelta, LZ4": SIGNED,
    "T64, ZSTD": SIGNED,
    "GCD, Delta, ZSTD": SIGNED,
    "DoubleDelta, Gorilla, NONE": SIGNED,
    "LZ4, ZSTD, Delta": SIGNED,
    "Delta, Gorilla, LZ4": FLOATS,
    "FPC, ZSTD": FLOATS,
}


class Column(NamedTuple):
    codec: str
    type: str
    width: int


COLUMNS = [
    Column(codec, name, width)
    for codec, types in TYPES_OF_CODECS.items()
    for name, width in types.items()
]


def _float_bits(value, bits):
    packed = struct.pack("<f" if bits == 32 else "<d", value)
    return int.from_bytes(packed, "little")


def _steps(dice, bits, count):
    """A series whose difference changes by the limits of each of DoubleDelta's codes."""
    limits = [0, 0, 1, 62, 63, 64, 65, 254, 255, 256, 2047, 2048, 2**31 - 1, 2**31, 2 ** (bits - 1)]
    value = delta = 0
    for _ in range(count):
        delta += dice.choice(limits) * dice.choice((-1, 1))
        value += delta
        yield value


def _extremes(bits):
    return [0, 1, -1, 2 ** (bits - 1), 2 ** (bits - 1) - 1]


SPECIAL_FLOATS = [math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, 1e-45, 5e-324, 1.5]

# Each makes `count` integers, of which a column takes the lowest `bits` bits.
PATTERNS = {
    "noise": lambda dice, bits, count: (dice.getrandbits(bits) for _ in range(count)),
    "zeros": lambda dice, bits, count: [0] * count,
    "constant": lambda dice, bits, count: [dice.getrandbits(bits)] * count,
    "extremes": lambda dice, bits, count: dice.choices(_extremes(bits), k=count),
    "wrap": lambda dice, bits, count: range(-count // 2 * 3, count * 3, 3)[:count],
    "signed-wrap": lambda dice, bits, count: (2 ** (bits - 1) - 40 + n for n in range(count)),
    "negative": lambda dice, bits, count: (-1 - dice.getrandbits(bits // 3) for _ in range(count)),
    "growing": lambda dice, bits, count: (
        dice.getrandbits(n * bits // count) for n in range(count)
    ),
    "multiples": lambda dice, bits, count: (
        6 * dice.randrange(-20, 20) * 3 ** (bits // 3 - 2) for _ in range(count)
    ),
    "positive-multiples": lambda dice, bits, count: (
        dice.getrandbits(bits // 2 - 1) * (2 ** (bits // 2) - 3) for _ in range(count)
    ),
    "steps": _steps,
    "special-floats": lambda dice, bits, count: (
        _float_bits(value, bits) for value in dice.choices(SPECIAL_FLOATS, k=count)
    ),
    "wave": lambda dice, bits, count: (
        _float_bits(round(100 * math.sin(n % 150 / 9), 1), bits) for n in range(count)
    ),
}


def values(column, pattern, count):
    """The column's values, each as RowBinary."""
    bits = 8 * column.width
    numbers = PATTERNS[pattern](random.Random(f"{pattern} {bits} {count}"), bits, count)
    if column.type in ENUMS:
        numbers = ((0, 5, -100)[number % 3] for number in numbers)
    return [(number % 2**bits).to_bytes(column.width, "little") for number in numbers]


def write_part(engine, columns, pattern, count, **settings):
    """For each column: the file that the engine writes, and the RowBinary that it reads from it."""
    alike = {(it.width, it.type in ENUMS): it for it in columns}
    made = {kind: values(column, pattern, count) for kind, column in alike.items()}
    cells = zip(*(made[it.width, it.type in ENUMS] for it in columns), strict=True)
    files, rows = engine.write_part(
        [(it.type, it.codec) for it in columns], b"".join(map(b"".join, cells)), **settings
    )
    row_len, start = sum(it.width for it in columns), 0
    assert len(rows) == count * row_len
    for file, column in zip(files, columns, strict=True):
        yield (
            file,
            b"".join(rows[at : at + column.width] for at in range(start, len(rows), row_len)),
        )
        start += column.width
