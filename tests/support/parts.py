"""MergeTree parts that a real server writes, and the damage that disks do to them."""

import contextlib
import pathlib
import shutil
import uuid

from . import clickhouse_server

PAGE = 4096
WIDE = "min_bytes_for_wide_part = 0"
COMPACT = "min_bytes_for_wide_part = 1e12"
# The server searches a damaged block for a flipped bit, in time quadratic in the block.
SMALL_BLOCKS = (
    "index_granularity = 100, min_compress_block_size = 1500, max_compress_block_size = 3000"
)
# As servers wrote parts before they listed substreams or compressed marks.
OLDER = (
    "write_marks_for_substreams_in_compact_parts = 0, compress_marks = 0, "
    "compress_primary_key = 0, serialization_info_version = 'basic', "
    "packed_skip_index_max_bytes = 0"
)
LAYOUTS = {
    "wide": WIDE,
    "wide, older": f"{WIDE}, {OLDER}",
    "wide, fixed granularity": f"{WIDE}, index_granularity_bytes = 0",
    "compact": COMPACT,
    "compact, older": f"{COMPACT}, {OLDER}",
    "compact, shared blocks": f"{COMPACT}, compress_per_column_in_compact_parts = 0",
    "packed": f"{COMPACT}, min_bytes_for_full_part_storage = 1e12",
}

LONG_NAME = "long_" * 40
# Each column's definition, and its value in the row `n`, whose hash is `h`.
COLUMNS = {
    "id": ("UInt64 CODEC(Delta, ZSTD)", "n"),
    "noise": ("UInt64", "h"),
    "text": ("String", "hex(h % 100000007)"),
    "maybe é.x": ("Nullable(Int32) CODEC(T64, LZ4)", "if(h % 3 = 0, NULL, h % 1000000)"),
    "word": ("LowCardinality(String)", "hex(sipHash64(h % 700))"),
    "rare": ("UInt64", "if(h % 25 = 0, h, 0)"),
    "lists": ("Array(Array(UInt32))", "arrayMap(i -> [h % 99991, i], range(h % 3))"),
    "pair": ("Tuple(a Float64, `b.c` String) CODEC(NONE)", "(h / 7, toString(n))"),
    "tags": ("Map(String, UInt32)", "map(toString(h % 977), h % 100003)"),
    "nest.p": ("Array(UInt16)", "range(h % 4)"),
    "nest.q": ("Array(String)", "arrayMap(i -> hex(h % 9973), range(h % 4))"),
    "either": ("Variant(String, UInt64)", "if(h % 2, h::Variant(String, UInt64), 'x')"),
    "doc": ("JSON(max_dynamic_paths = 1)", 'format(\'{{"a":{},"k{}":1}}\', h % 9999, h % 5)'),
    LONG_NAME: ("Nullable(UInt32)", "h % 1000003"),
}
EXTRAS = (
    "INDEX by_text text TYPE bloom_filter GRANULARITY 2, INDEX by_noise noise TYPE minmax, "
    "PROJECTION counts (SELECT word, count() GROUP BY word)"
)


class Table:
    """A MergeTree table on a private server. It merges only when told to."""

    def __init__(self, server, columns, settings, extras=""):
        self.server, self.columns, self.name = server, columns, f"t_{uuid.uuid4().hex}"
        definitions = [f"`{name}` {definition}" for name, (definition, _) in columns.items()]
        self.run(
            f"CREATE TABLE {{t}} ({', '.join(filter(None, [*definitions, extras]))}) "
            f"ENGINE = MergeTree PARTITION BY id > 1e15 ORDER BY id SETTINGS {settings}, "
            "max_bytes_to_merge_at_max_space_in_pool = 1, remove_empty_parts = 0, "
            "deduplicate_merge_projection_mode = 'rebuild', "
            "lightweight_mutation_projection_mode = 'rebuild'",
            allow_suspicious_low_cardinality_types=1,
            allow_suspicious_codecs=1,
            enable_alp_codec=1,
        )

    def run(self, sql, **settings):
        """Runs `sql`, in which `{t}` stands for the table."""
        sql = sql.replace("{t}", self.name)
        return clickhouse_server.query(self.server.url, sql, mutations_sync=2, **settings).decode()

    def insert(self, count, first=0, **settings):
        values = ", ".join(value for _, value in self.columns.values())
        rows = f"SELECT number AS n, cityHash64(n) AS h FROM numbers({first}, {count})"
        self.run(f"INSERT INTO {{t}} SELECT {values} FROM ({rows})", **settings)
        return self

    def parts(self):
        """The folder and the number of rows of each active part."""
        lines = self.run("SELECT path, rows FROM system.parts WHERE table = '{t}' AND active")
        found = map(str.split, lines.splitlines())
        return {pathlib.Path(self.server.folder, path): int(rows) for path, rows in found}

    @property
    def part(self):
        (folder,) = self.parts()
        return folder

    def passes_check(self):
        reply = self._try("CHECK TABLE {t} SETTINGS check_query_single_value_result = 1")
        return reply == b"1\n"

    def read(self, columns, ranges):
        """A hash of each cell in the `ranges` of rows, or None if the server cannot read them."""
        cells = ", ".join(f"cityHash64(toString(tuple(`{name}`)))" for name in columns)
        where = " OR ".join(f"_part_offset >= {a} AND _part_offset < {b}" for a, b in ranges)
        self.run("SYSTEM DROP MARK CACHE")
        reply = self._try(f"SELECT {cells} FROM {{t}} WHERE {where} ORDER BY _part_offset")
        return reply and [line.split() for line in reply.splitlines()]

    def attach_copy(self, folder):
        """Replaces the table's one part with a copy of `folder`, as an operator would."""
        part = self.part
        self.run(f"ALTER TABLE {{t}} DROP PART '{part.name}'")
        shutil.copytree(folder, part.parent / "detached" / part.name)
        self.run(f"ALTER TABLE {{t}} ATTACH PART '{part.name}'")

    def _try(self, sql):
        body = sql.replace("{t}", self.name).encode()
        settings = {"wait_end_of_query": 1, "use_query_condition_cache": 0}
        # A PREWHERE on _part_offset alone would read the part's smallest column too.
        reply = clickhouse_server.post(
            self.server.url, body, optimize_move_to_prewhere=0, **settings
        )
        return reply.data if reply.status == 200 else None


def contents(folder):
    """The bytes of each file in a part, by its path there."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def replace(path, data):
    """Writes a new file, since the old one may be linked from other parts. None removes it."""
    path.unlink(missing_ok=True)
    if data is not None:
        path.write_bytes(data)


@contextlib.contextmanager
def damaged(path, data):
    """Gives `path` other bytes for the length of the block."""
    before = path.read_bytes() if path.exists() else None
    replace(path, data)
    try:
        yield
    finally:
        replace(path, before)


def flip(data, offset, bit=0):
    return overwrite(data, offset, bytes([data[offset] ^ 1 << bit]))


def overwrite(data, offset, new):
    return (data[:offset] + new + data[offset + len(new) :])[: len(data)]


def block_starts(data):
    at = 0
    while at + 25 <= len(data):
        yield at
        at += 16 + int.from_bytes(data[at + 17 : at + 21], "little")


def damage(kind, data, rng):
    """The bytes of a file after one of the `DAMAGES`, or None if it is gone."""
    at = rng.randrange(len(data))
    block = rng.choice([*block_starts(data)] or [0])
    match kind:
        case "flipped bit":
            return flip(data, at, rng.randrange(8))
        case "flipped bit in a header":
            return flip(data, min(block + rng.randrange(25), len(data) - 1), rng.randrange(8))
        case "zeroed page":
            return overwrite(data, at - at % PAGE, bytes(PAGE))
        case "zeroed tail":
            return overwrite(data, at, bytes(len(data)))
        case "zeroed file":
            return bytes(len(data))
        case "noise":
            return overwrite(data, at, rng.randbytes(rng.randrange(2, 600)))
        case "cut":
            return data[:at]
        case "cut between blocks":
            return data[:block]
        case "bytes lost":
            return data[:at] + data[at + rng.randrange(1, 100) :]
        case "bytes added":
            return data[:at] + rng.randbytes(rng.randrange(1, 100)) + data[at:]
        case "blocks out of order":
            return data[block or at :] + data[: block or at]
        case "missing":
            return None
    raise ValueError(kind)


DAMAGES = [
    "flipped bit",
    "flipped bit in a header",
    "zeroed page",
    "zeroed tail",
    "zeroed file",
    "noise",
    "cut",
    "cut between blocks",
    "bytes lost",
    "bytes added",
    "blocks out of order",
    "missing",
]
