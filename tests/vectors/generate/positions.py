"""Writes positions.json from the answers of real MySQL and MariaDB servers."""

import re

import pymysql

from support import mysql_server, vectors
from support.gtid_sets import VITESS, ask_vitess
from support.mysql_server import execute, select
from support.mysql_values import error, hex_of

DESCRIPTION = (
    "Vitess positions. stored: `stored` decodes to `text`. damaged: `stored` gives `error`. "
    "parse: `text` gives `position`, whose 64-bit numbers are strings. unparsable: `text` gives "
    "`error`."
)
A, B = "0b6f1c52-9d3e-11f0-8a47-42010a800007", "e8d4a7f0-1c2b-11ef-b3c9-42010a800007"
POSITION = f"MySQL56/{A}:1-73155:73160-80012,{B}:1-9"
MANY = [f"{number * 4_294_967:08x}{A[8:]}:1-{number + 2}" for number in range(1000)]


def stored_groups(judge, version):
    stored, damaged = [], []
    texts = {
        "empty": "",
        "mysql": POSITION,
        "mariadb": "MariaDB/0-1-1083",
        "file": "FilePos/journal-é.000012:4",
        "line-break": f"MySQL56/{A}:7,\n{B}:1-9",
        "text-like-a-zlib-header": f"0b6f8080{A[8:]}:1-5",
    }
    for name, text in texts.items():
        for form, expression in (("clear", "BINARY %s"), ("compressed", "COMPRESS(%s)")):
            value = hex_of(select(judge, expression, text))
            stored.append(
                {"id": f"{name}-{form}", "origin": version, "stored": value, "text": text}
            )

    def converted(charset):
        return f"BINARY CONVERT(CONVERT(COMPRESS(%s) USING latin1) USING {charset})"

    blob = select(judge, "COMPRESS(%s)", POSITION)
    long_text = POSITION + ":90000-90001" * 4  # Its length has a byte that conversions change.
    long_blob = select(judge, "COMPRESS(%s)", long_text)
    by_server = {
        "short-column": ("LEFT(COMPRESS(%s), 50)", POSITION, error("TRUNCATED", 50)),
        "one-byte-left": ("LEFT(COMPRESS(%s), 1)", POSITION, error("TRUNCATED", 1)),
        "latin1": (converted("utf8mb4"), POSITION, error("CORRUPT", 4)),
        "latin1-in-the-length": (converted("utf8mb4"), long_text, error("CORRUPT", 6)),
        "ascii": (converted("ascii"), POSITION, error("CORRUPT", 4)),
        "compressed-twice": ("COMPRESS(COMPRESS(%s))", POSITION, error("CORRUPT", None)),
        "clear-padded": ("CAST(%s AS BINARY(200))", POSITION, error("CORRUPT", len(POSITION))),
    }
    for name, (expression, text, expected) in by_server.items():
        value = hex_of(select(judge, expression, text))
        damaged.append({"id": name, "origin": version, "stored": value, "error": expected})
    by_client = {
        "read-as-utf8": (blob.decode(errors="replace").encode(), error("CORRUPT", 4)),
        "read-as-utf8-long": (long_blob.decode(errors="replace").encode(), error("CORRUPT", 6)),
        "read-as-latin1": (blob.decode("latin-1").encode(), error("CORRUPT", 4)),
        "bad-adler": (blob[:-4] + bytes(4), error("CHECKSUM_MISMATCH", len(blob) - 4)),
        "length-too-large": (b"\xff" + blob[1:], error("LENGTH_MISMATCH", 0)),
    }
    for name, (value, expected) in by_client.items():
        origin = f"{version}, then changed in Python"
        damaged.append({"id": name, "origin": origin, "stored": hex_of(value), "error": expected})
    return {"stored": stored, "damaged": damaged}


def mysql_entries(judge, gtids):
    """The server prints a set in one fixed form, which splitting is enough to read."""
    entries = []
    for line in select(judge, "GTID_SUBTRACT(%s, '')", gtids).split():
        uuid = line[:36]
        for tag, run in re.findall(r"(?::([a-z_]\w*))?((?::[\d-]+)+)", line[36:]):
            intervals = [(part.split("-") * 2)[:2] for part in run[1:].split(":")]
            entries.append({"uuid": uuid, "tag": tag or None, "intervals": intervals})
    return entries


def mariadb_entries(judge, gtids):
    execute(judge, "SET GLOBAL gtid_slave_pos = %s", gtids)
    triples = re.findall(r"(\d+)-(\d+)-(\d+)", select(judge, "@@gtid_slave_pos"))
    return [{"domain": int(d), "server": int(s), "sequence": n} for d, s, n in triples]


JUDGES = {"MySQL56": ("mysql", mysql_entries), "MariaDB": ("mariadb", mariadb_entries)}
PARSABLE = {
    "mysql": POSITION,
    "mysql-empty": "MySQL56/",
    "mysql-one-transaction": f"MySQL56/{A}:7",
    "mysql-upper-case": f"MySQL56/{A.upper()}:Nightly:1-4",
    "mysql-line-breaks": f"MySQL56/{A}:1-5,\r\n {B}:3\n",
    "mysql-spare-commas": f"MySQL56/,{A}:1-5,,{B}:3,",
    "mysql-repeated-uuid": f"MySQL56/{A}:1-5,{B}:2,{A}:10-20",
    "mysql-tags": f"MySQL56/{A}:1-2:_a:5:7-8:b2:1,\n{B}:{'t' * 32}:4",
    "mysql-repeated-tag": f"MySQL56/{A}:a:1:b:2:a:5,{A}:b:9",
    "mysql-above-2^53": f"MySQL56/{A}:{2**53 + 1}-{2**63 - 2}",
    "mysql-1000-uuids": f"MySQL56/{','.join(MANY)}",
    "mariadb": "MariaDB/0-1-1083,3-22-5",
    "mariadb-empty": "MariaDB/",
    "mariadb-largest": f"MariaDB/{2**32 - 1}-{2**32 - 1}-{2**64 - 1}",
}
PARSABLE_BY_VITESS = {
    "empty": ("", None, []),
    "mysql-largest": (
        f"MySQL56/{A}:{2**63 - 1}",
        "MySQL56",
        [{"uuid": A, "tag": None, "intervals": [[str(2**63 - 1)] * 2]}],
    ),
    **{
        f"file-{offset}": (
            f'FilePos/é "bin".000012:{offset}',
            "FilePos",
            [{"file": 'é "bin".000012', "offset": str(offset)}],
        )
        for offset in (4, 2**32 + 1, 2**64 - 1)
    },
}
UNPARSABLE = {
    "no-flavour": (f"{A}:1-5", "CORRUPT", 0),
    "unknown-flavour": ("mysql56/", "CORRUPT", 0),
    "cut-in-flavour": ("MySQL5", "TRUNCATED", 0),
    "cut-in-uuid": (f"MySQL56/{A}:1,{B[:20]}", "TRUNCATED", 47),
    "cut-after-uuid": (f"MySQL56/{A}", "TRUNCATED", 44),
    "cut-after-tag": (f"MySQL56/{A}:1:tag", "TRUNCATED", 50),
    "cut-in-interval": (f"MySQL56/{A}:1-", "TRUNCATED", 47),
    "backwards-interval": (f"MySQL56/{A}:1000-20", "CORRUPT", 50),
    "bad-uuid": (f"MySQL56/{A[:-1]}g:1", "CORRUPT", 8),
    "transaction-0": (f"MySQL56/{A}:0-5", "CORRUPT", 45),
    "transaction-2^63": (f"MySQL56/{A}:1-{2**63}", "CORRUPT", 47),
    "long-tag": (f"MySQL56/{A}:{'t' * 33}:1", "CORRUPT", 45),
    "tag-from-a-digit": (f"MySQL56/{A}:1a:1", "CORRUPT", 46),
    "comma-missing": (f"MySQL56/{A}:1 {B}:1", "CORRUPT", 47),
    "mariadb-cut": ("MariaDB/0-1", "TRUNCATED", 11),
    "mariadb-domain-2^32": (f"MariaDB/{2**32}-1-1", "CORRUPT", 8),
    "mariadb-sequence-2^64": (f"MariaDB/0-1-{2**64}", "CORRUPT", 12),
    "file-cut": ("FilePos/bin.000012", "TRUNCATED", 18),
    "file-unnamed": ("FilePos/:4", "CORRUPT", 8),
    "file-negative": ("FilePos/é:-4", "CORRUPT", 11),
    "file-two-colons": ("FilePos/bin:4:5", "CORRUPT", 13),
}


def parse_groups(servers):
    def ask(text):
        """The flavour, the version of its server, and the entries if that accepts them."""
        flavour, _, gtids = text.partition("/")
        if flavour not in JUDGES:
            return flavour, None, None
        kind, entries = JUDGES[flavour]
        server, version = servers[kind]
        try:
            return flavour, version, entries(server, gtids)
        except pymysql.MySQLError:
            return flavour, version, None

    parse, unparsable = [], []
    for name, text in PARSABLE.items():
        flavour, version, entries = ask(text)
        assert entries is not None, name
        position = {"flavour": flavour, "entries": entries}
        parse.append({"id": name, "origin": version, "text": text, "position": position})
    for name, (text, flavour, entries) in PARSABLE_BY_VITESS.items():
        assert ask_vitess([(text, text)])[0]["position"] == text
        position = {"flavour": flavour, "entries": entries}
        parse.append({"id": name, "origin": VITESS, "text": text, "position": position})
    for name, (text, code, offset) in UNPARSABLE.items():
        _, version, entries = ask(text)
        verdict = "rejected by" if entries is None else "our own rule, stricter than"
        origin = f"{verdict} {version}" if version else "our own rule"
        unparsable.append(
            {"id": name, "origin": origin, "text": text, "error": error(code, offset)}
        )
    return {"parse": parse, "unparsable": unparsable}


if __name__ == "__main__":
    with mysql_server.judges() as servers:
        groups = stored_groups(*servers["mysql"]) | parse_groups(servers)
        vectors.write("positions", DESCRIPTION, **groups)
