"""Writes gtid_sets.json from the answers of MySQL and of Vitess's own parser. Needs Go."""

import itertools
import json
import struct

from support import mysql_server, vectors
from support.gtid_sets import VITESS, ask_mysql, ask_vitess, previous_gtids, seeded_pairs
from support.mysql_server import select
from support.mysql_values import error, hex_of

DESCRIPTION = (
    "GTID sets. arithmetic: the set `a` has the canonical `text` and `count`, and the other fields "
    "are its operations with `b`. containment: the same for positions of each flavour. mixed: "
    "every operation on `a` and `b` but equality gives INVALID_ARGUMENT. forms: `input`, with the "
    "`flavour` of a bare set, has the canonical `position`; `vitess` is what Vitess makes of the "
    "input as it stands, or null. binary: `bytes` is the binary form of `text`. unreadable: "
    "`input` gives `error`. vgtid: `input` gives `shards`, each a keyspace, a shard and a "
    "canonical position. bad_vgtid: `input` gives `error`."
)
A, B = "0b6f1c52-9d3e-11f0-8a47-42010a800007", "e8d4a7f0-1c2b-11ef-b3c9-42010a800007"
OURS = "model-labelled"


def arithmetic(server, version):
    largest = f"1-{2**63 - 2}"
    pairs = {
        "errant": (f"{A}:1-100", f"{A}:1-50,{B}:1-4"),
        "one-hole-across-intervals": (f"{A}:1-5:8-12:20-30", f"{A}:4-25"),
        "tags-differ": (f"{A}:1-5", f"{A}:a:1-5"),
        "count-over-64-bits": (f"{A}:{largest}:a:{largest},{B}:{largest}", f"{B}:2-{2**63 - 3}"),
        "empty": ("", ""),
    } | {f"seeded-{index}": pair for index, pair in enumerate(seeded_pairs(40, seed=1))}
    for name, (a, b) in pairs.items():
        yield {"id": name, "origin": version, "a": a, "b": b, **ask_mysql(server, a, b)}


def containment():
    families = {
        "MySQL56": [f"{A}:1-100", f"{A}:1-50,{B}:1-4", f"{B}:2,{A}:7"],
        "MariaDB": ["0-1-9", "0-2-9", "0-1-10", "1-1-2,0-1-9", "1-1-3", "0-1-20,0-2-9", "1-1-0"],
        "FilePos": ["bin.000009:900", "bin.000009:4294967296", "bin.000010:4", "bin.1000000:4"],
    }
    families["FilePos"].append("bin.999999:4")
    for flavour, sets in families.items():
        pairs = list(itertools.product(["", *(f"{flavour}/{text}" for text in sets)], repeat=2))
        for index, ((a, b), answer) in enumerate(zip(pairs, ask_vitess(pairs), strict=True)):
            verdicts = {name: answer[name] for name in ("contains", "equals")}
            yield {"id": f"{flavour}-{index}", "origin": VITESS, "a": a, "b": b, **verdicts}


def mixed():
    positions = [f"MySQL56/{A}:1-5", "MariaDB/0-1-5", "FilePos/bin.000001:4"]
    for a, b in [*itertools.permutations(positions, 2), ("MySQL56/", "MariaDB/0-1-5")]:
        yield {"id": f"{a[:7]}-{b[:7]}-{len(a)}", "origin": OURS, "a": a, "b": b}


SET = f"{A}:1-5,\n{B}:3"
# Each has the input, the flavour to give with it, and the same set as its judge reads it.
FORMS = {
    "unsorted": (f"MySQL56/{B}:3,{A.upper()}:4-5:1-3", None, f"MySQL56/{B}:3,{A}:4-5:1-3"),
    "several-lines": (f"MySQL56/{SET}\n", None, f"MySQL56/{SET}"),
    "escaped-line-break": (f"MySQL56/{A}:1-5,\\n{B}:3", None, f"MySQL56/{SET}"),
    "blank-in-entry": (f"MySQL56/{A}: 1 - 5", None, f"MySQL56/{A}: 1 - 5"),
    "leading-blank": (f" MySQL56/{SET}", None, f"MySQL56/{SET}"),
    "byte-order-mark": (f"\ufeffMySQL56/{SET}", None, f"MySQL56/{SET}"),
    "tags": (f"MySQL56/{A}:B:2:a:1,{A}:7", None, f"MySQL56/{A}:B:2:a:1,{A}:7"),
    "bare": (SET, "MySQL56", f"MySQL56/{SET}"),
    "bare-mariadb": ("3-1-5,0-1-9\n", "mariadb", "MariaDB/3-1-5,0-1-9"),
    "bare-file": ("/logs/bin.000001:4", "FilePos", "FilePos//logs/bin.000001:4"),
    "own-flavour-first": ("MariaDB/0-1-5", "MySQL56", "MariaDB/0-1-5"),
    "blank": ("    \n", "MySQL56", ""),
    "mariadb-blanks": ("MariaDB/0 - 1 - 5", None, "MariaDB/0-1-5"),
    "mariadb-repeated-domain": ("MariaDB/0-1-20,0-2-9", None, "MariaDB/0-1-20,0-2-9"),
    "file-line-break": ("FilePos/bin.000001:4\n", None, "FilePos/bin.000001:4"),
    "file-leading-zero": ("FilePos/bin.000001:010", None, "FilePos/bin.000001:10"),
    "dump": (f"SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '{SET}';\n", None, f"MySQL56/{SET}"),
    "dump-5.7": (f"SET @@GLOBAL.GTID_PURGED='{SET}';", None, f"MySQL56/{SET}"),
    "dump-commented": (f"/* SET @@GLOBAL.GTID_PURGED='+{SET}'; */", None, f"MySQL56/{SET}"),
    "dump-typed": (f'set global gtid_purged = "+" "{SET}"', None, f"MySQL56/{SET}"),
    "dump-empty": ("SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '';", None, "MySQL56/"),
    "dump-whole": (
        f"-- MySQL dump\r\nSET @@SESSION.SQL_LOG_BIN= 0;\r\nSET @@GLOBAL.GTID_PURGED='{SET}';\r\n"
        f"INSERT INTO t VALUES ('\0', 'SET @@GLOBAL.GTID_PURGED=''{B}:9''');\r\n",
        None,
        f"MySQL56/{SET}",
    ),
    "dump-mariadb": ("-- SET GLOBAL gtid_slave_pos='0-1-5';", None, "MariaDB/0-1-5"),
}


def forms(server, version):
    as_written = ask_vitess([(text, "") for text, _, _ in FORMS.values()])
    by_vitess = ask_vitess([(judged, "") for _, _, judged in FORMS.values()])
    cases = []
    for name, theirs, judgement in zip(FORMS, as_written, by_vitess, strict=True):
        text, flavour, judged = FORMS[name]
        if judged.startswith("MySQL56/"):
            origin, position = version, "MySQL56/" + ask_mysql(server, judged[8:], "")["text"]
        else:
            origin, position = VITESS, judgement["position"]
        case = {"id": name, "origin": origin, "input": {"text": text}, "flavour": flavour}
        cases.append(case | {"position": position, "vitess": theirs and theirs["position"]})
    # Vitess must read each canonical text back unchanged, unless it has tags.
    answers = ask_vitess([(case["position"], "") for case in cases])
    for case, answer in zip(cases, answers, strict=True):
        assert answer is None if case["id"] == "tags" else answer["position"] == case["position"]
    return cases


def binary(server, version):
    logs = {
        "empty": [],
        "untagged": [f"{B}:1", f"{A}:1", f"{A}:2", f"{A}:{2**63 - 2}"],
        "tagged": [f"{B}:1", f"{A}:nightly:1", f"{A}:_a:5", f"{A}:2"],
        "longest-tag-only": [f"{A}:{'t' * 32}:9"],
    }
    for name, gtids in logs.items():
        text, body = previous_gtids(server, gtids)
        yield {"id": name, "origin": f"{version}'s binary log", "text": text, "bytes": hex_of(body)}
    text = f"{A}:1-5:9,{B}:1-{2**62}"
    (answer,) = ask_vitess([(f"MySQL56/{text}", "")])
    yield {"id": "sid-block", "origin": VITESS, "text": text, "bytes": {"hex": answer["binary"]}}


def unreadable():
    def block(*numbers, header=1, tag=b""):
        uuid = bytes.fromhex(A.replace("-", ""))
        return hex_of(struct.pack(f"<Q16s{len(tag)}s{len(numbers)}Q", header, uuid, tag, *numbers))

    purged, tagged = "SET @@GLOBAL.GTID_PURGED=", 1 << 56 | 1 << 8 | 1
    cases = {
        "binary-cut": (block(1, 1), "TRUNCATED", 40),
        "binary-claims-entries": (block(1, 1, 6, header=2**24 - 1), "TRUNCATED", 48),
        "binary-claims-intervals": (block(2**64 - 1, 1, 6), "TRUNCATED", 48),
        "binary-extra-bytes": (block(1, 1, 6, 0), "CORRUPT", 48),
        "binary-transaction-0": (block(1, 0, 6), "CORRUPT", 32),
        "binary-empty-interval": (block(1, 6, 6), "CORRUPT", 32),
        "binary-too-large": (block(1, 1, 2**63 + 1), "CORRUPT", 32),
        "binary-unsorted": (block(2, 8, 9, 1, 6), "CORRUPT", 48),
        "binary-bad-tag": (block(1, 1, 6, header=tagged, tag=b"\x041a"), "CORRUPT", 24),
        "binary-odd-tag-length": (block(1, 1, 6, header=tagged, tag=b"\x03a"), "CORRUPT", 24),
        "dump-cut": ({"text": f"{purged}'{A}:1-5"}, "TRUNCATED", 66),
        "dump-bad-set": ({"text": f"{purged}'{A}:0';"}, "CORRUPT", 63),
        "dump-of-a-variable": ({"text": f"{purged}@saved;"}, "CORRUPT", 25),
        "dump-joined-strings": ({"text": f"{purged}'{A}:1' '0';"}, "CORRUPT", 66),
        "two-dumps": ({"text": f"{purged}'{A}:1';\n{purged}'{A}:2';"}, "CORRUPT", 93),
    }
    for name, (recipe, code, offset) in cases.items():
        yield {"id": name, "origin": OURS, "input": recipe, "error": error(code, offset)}


SHARDS = [["shop", "-80", f"MySQL56/{A}:1-54"], ["shop", "80-", f"MySQL56/{A}:1-3,{B}:1-61"]]
OBJECTS = [dict(zip(("keyspace", "shard", "gtid"), shard, strict=True)) for shard in SHARDS]
FIELDS = [" ".join(f'{name}:"{value}"' for name, value in shard.items()) for shard in OBJECTS]
GO = " ".join(f"shard_gtids:{{{fields}}}" for fields in FIELDS)


def vgtid():
    copying = r'table_p_ks:{table_name:"t" lastpk:{rows:{lengths:2 values:"\x01}\"gtid:\\"}}}'
    texts = {
        "list": json.dumps(OBJECTS),
        "protojson": "\ufeff" + json.dumps({"shardGtids": OBJECTS}, indent=2),
        "go-json": json.dumps({"type": 15, "vgtid": {"shard_gtids": OBJECTS}}),
        "debezium-offset": json.dumps(
            {"vgtid": json.dumps([shard | {"table_p_ks": []} for shard in OBJECTS])}
        ),
        "json-in-a-log": f"12:00:01 INFO [main] Starting at '{json.dumps(OBJECTS)}' (reader)",
        "go": GO,
        "go-event": f'I1225 main.go:7] [type:BEGIN type:VGTID vgtid:{{{GO}}} keyspace:"shop"]',
        "go-copying": GO.replace('"}', f'" {copying}}}'),
        "go-in-a-json-log": json.dumps({"level": "info", "msg": f"vgtid:{{{GO}}}"}),
        "go-in-a-logfmt-log": f'level=INFO app="a" msg={json.dumps(f"vgtid:{{{GO}}}")} n=1',
        "old-go": "vgtid:<" + GO.replace("{", "<").replace("}", " >") + " >",
        "java": GO.replace(":{", " {\n  ").replace('" ', '"\n  ').replace(':"', ': "'),
    }
    cases = {name: (text, SHARDS) for name, text in texts.items()} | {
        "current": ('[{"keyspace":"shop","gtid":"current"}]', [["shop", "", None]]),
        "not-started": ('shard_gtids:{keyspace:"shop" shard:"0"}', [["shop", "0", ""]]),
    }
    for name, (text, shards) in cases.items():
        yield {"id": name, "origin": OURS, "input": {"text": text}, "shards": shards}


def bad_vgtid():
    cut_json, cut_log = json.dumps(OBJECTS)[:-1], f"vgtid:{{shard_gtids:{{{FIELDS[0]}}}"
    cases = {
        "none": ('[{"id":1}]', "CORRUPT", None),
        "cut-json": (cut_json, "TRUNCATED", len(cut_json)),
        "cut-between-shards": (cut_log, "TRUNCATED", len(cut_log)),
        "cut-position": (json.dumps([OBJECTS[0] | {"gtid": f"MySQL56/{A}"}]), "TRUNCATED", None),
        "misspelt-field": ('[{"keyspace":"shop","gtids":"MariaDB/0-1-5"}]', "CORRUPT", None),
        "repeated-shard": (f"{GO}\n{GO}", "CORRUPT", None),
        "two": (f"vgtid:{{{GO}}}\nvgtid:{{{GO.replace('1-54', '1-55')}}}", "CORRUPT", None),
    }
    for name, (text, code, offset) in cases.items():
        yield {"id": name, "origin": OURS, "input": {"text": text}, "error": error(code, offset)}


if __name__ == "__main__":
    with mysql_server.running("mysql") as socket, mysql_server.connect(socket) as server:
        judge = server, f"MySQL {select(server, 'VERSION()')}"
        vectors.write(
            "gtid_sets",
            DESCRIPTION,
            arithmetic=arithmetic(*judge),
            containment=containment(),
            mixed=mixed(),
            forms=forms(*judge),
            binary=binary(*judge),
            unreadable=unreadable(),
            vgtid=vgtid(),
            bad_vgtid=bad_vgtid(),
        )
