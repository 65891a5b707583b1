"""Writes parts.json: small parts from the real server, and the rows that it cannot read."""

from support import clickhouse_server, parts, vectors

DESCRIPTION = (
    "MergeTree parts. `files` has the bytes of each file of a healthy part with `rows` rows. In"
    " each of its `damages`, 40 zeros stand at `offset` in `file`. CHECK TABLE then fails, and"
    " `lost` has, for each column, the ranges of rows that the server cannot read."
)
ROWS, GRANULE = 38, 8
COLUMNS = {"id": ("UInt64", "n"), "a b": ("UInt64", "h")}
SETTINGS = f"index_granularity = {GRANULE}, min_compress_block_size = 100"
PROJECTION = "PROJECTION total (SELECT count())"


def unreadable(table, column):
    ranges = []
    for start in range(0, ROWS, GRANULE):
        if not table.read([column], [[start, start + 1]]):
            first = ranges.pop()[0] if ranges and ranges[-1][1] == start else start
            ranges.append([first, min(start + GRANULE, ROWS)])
    return ranges


def damage(table, name, offset):
    path = table.part / name
    with parts.damaged(path, parts.overwrite(path.read_bytes(), offset, bytes(40))):
        assert not table.passes_check()
        lost = {column: rows for column in COLUMNS if (rows := unreadable(table, column))}
    return {"file": name, "offset": offset, "lost": lost}


def small(server, layout, name, offsets, extras=""):
    settings = f"{parts.LAYOUTS[layout]}, {SETTINGS}"
    return case(layout, parts.Table(server, COLUMNS, settings, extras).insert(ROWS), name, offsets)


def large_block(server):
    """Its one block is too long to be searched for a flipped bit without `deep`."""
    table = parts.Table(server, {"id": ("UInt64", "intDiv(h, 20000)")}, parts.WIDE).insert(1300)
    return case("wide, large block", table, "id.bin", [])


def case(label, table, name, offsets):
    files = parts.contents(table.part)
    return {
        "id": label,
        "origin": "ClickHouse " + ".".join(table.run("SELECT version()").split(".")[:2]),
        "rows": table.parts()[table.part],
        "files": {path: {"hex": data.hex()} for path, data in files.items()},
        "damages": [damage(table, name, offset % len(files[name])) for offset in offsets],
    }


if __name__ == "__main__":
    with clickhouse_server.private() as server:
        recipes = [
            ("wide", "a%20b.bin", [5, 200, -30], PROJECTION),
            ("wide, older", "a%20b.bin", [140]),
            ("compact", "data.bin", [5, 250, -30]),
            ("compact, older", "data.bin", [400]),
            ("packed", "data.packed", []),
        ]
        cases = [*(small(server, *recipe) for recipe in recipes), large_block(server)]
        vectors.write("parts", DESCRIPTION, parts=cases)
