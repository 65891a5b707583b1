"""COMPRESS() values from Python, beside `struct` with the standard zlib and with libdeflate."""

import collections
import itertools
import random
import struct
import time
import uuid
import zlib

import deflate

from measure import best_seconds, print_table, sample
from tightwire import mysql

# A timing takes many different values, since the processor learns the branches of a repeated one.
BATCH_BYTES = 1 << 20
MAX_BATCH = 500


def random_uuid(rng):
    return uuid.UUID(bytes=rng.randbytes(16), version=4)


def server_uuid(rng):
    """As mysqld makes them: a time, then random bits and the host's address."""
    return f"{rng.getrandbits(32):08x}-{rng.getrandbits(16):04x}-11f0-{str(random_uuid(rng))[19:]}"


def same_host_uuid(rng):
    return f"{server_uuid(rng)[:24]}0242ac110002"


UUIDS = {"random": random_uuid, "mysqld": server_uuid, "shared suffix": same_host_uuid}


def position(rng, make_uuid, servers):
    sets = (f"{make_uuid(rng)}:1-{int(10 ** rng.uniform(4, 9))}" for _ in range(servers))
    return f"MySQL56/{','.join(sorted(sets))}".encode()


def positions(make_uuid, servers):
    rng = random.Random(servers)
    count = min(MAX_BATCH, BATCH_BYTES // len(position(rng, make_uuid, servers)))
    return [position(rng, make_uuid, servers) for _ in range(count)]


def framing(compress):
    def framed(data):
        blob = struct.pack("<I", len(data)) + compress(data, 6)
        return blob + b"." if blob.endswith(b" ") else blob

    return framed


def zlib_decompress(blob):
    return zlib.decompress(blob[4:], 15, struct.unpack_from("<I", blob)[0])


def libdeflate_decompress(blob):
    return deflate.zlib_decompress(blob[4:], struct.unpack_from("<I", blob)[0])


def huffman_only(data, level):
    stream = zlib.compressobj(level, strategy=zlib.Z_HUFFMAN_ONLY)
    return stream.compress(data) + stream.flush()


COMPRESS = {
    "zlib": framing(zlib.compress),
    "tightwire": mysql.compress,
    "libdeflate": framing(deflate.zlib_compress),
}
DECOMPRESS = {
    "zlib": zlib_decompress,
    "tightwire": mysql.decompress,
    "libdeflate": libdeflate_decompress,
}


def seconds_each(functions, values):
    contenders = {
        name: lambda function=function: collections.deque(map(function, values), maxlen=0)
        for name, function in functions.items()
    }
    best = best_seconds(contenders, rounds=40, clock=time.thread_time)
    return {name: seconds / len(values) for name, seconds in best.items()}


def size(function, values):
    return sum(map(len, map(function, values)))


def speed_cells(functions, values):
    peer, *others = seconds_each(functions, values).values()
    return [f"{peer * 1e6:.1f} µs", *(f"{peer / seconds:.2f}x" for seconds in others)]


def size_cells(functions, values):
    peer, *others = (size(function, values) for function in functions.values())
    return [f"{other / peer - 1:+.1%}" for other in others]


def compress_row(name, functions, values):
    for function in functions.values():
        assert zlib_decompress(function(values[0])) == values[0]
    return [name, *speed_cells(functions, values), *size_cells(functions, values)]


def decompress_row(name, values):
    # Everyone reads the same bytes: those that a server would write.
    blobs = list(map(COMPRESS["zlib"], values))
    assert all(function(blobs[0]) == values[0] for function in DECOMPRESS.values())
    return [name, *speed_cells(DECOMPRESS, blobs)]


def saving_row(servers):
    batches = [positions(make_uuid, servers) for make_uuid in UUIDS.values()]
    savings = (1 - size(mysql.compress, batch) / size(bytes, batch) for batch in batches)
    clear = size(bytes, batches[0]) // len(batches[0])
    return [servers, clear, *(f"{saving:.0%}" for saving in savings)]


def main():
    sizes = {"200-byte": 4, "10 KB": 213}
    inputs = {
        f"{label} position, {kind} UUIDs": positions(UUIDS[kind], sizes[label])
        for label, kind in itertools.product(sizes, UUIDS)
    }
    huffman = {"zlib": COMPRESS["zlib"], "Huffman": framing(huffman_only)}
    print_table(
        "zlib's Huffman-only coding against its level 6",
        ["Input", "Level 6", "Huffman only", "Its size"],
        (compress_row(name, huffman, values) for name, values in inputs.items()),
    )
    for label, servers in sizes.items():
        batch = positions(server_uuid, servers)
        inputs[f"One {label} position, over and over"] = batch[:1] * len(batch)
    for label, kind in {"JSON": "json", "text": "text", "RowBinary": "rowbinary"}.items():
        inputs[f"1 MiB of {label}"] = [sample(kind)[: 1 << 20]]
    print_table(
        f"mysql.compress against zlib {zlib.ZLIB_RUNTIME_VERSION}, all at level 6",
        ["Input", *COMPRESS, "tightwire's size", "libdeflate's size"],
        (compress_row(name, COMPRESS, values) for name, values in inputs.items()),
    )
    print_table(
        "mysql.decompress",
        ["Input", *DECOMPRESS],
        itertools.starmap(decompress_row, inputs.items()),
    )
    print_table(
        "What compression saves on a position",
        ["Servers", "Clear bytes", *(f"{kind} UUIDs" for kind in UUIDS)],
        map(saving_row, (1, 2, 4, 20, 213, 1000)),
    )


if __name__ == "__main__":
    main()
