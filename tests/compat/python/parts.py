import pathlib

from tightwire import clickhouse, inspect

folder = pathlib.Path("all_1_1_0")
folder.mkdir()
(folder / "columns.txt").write_text("columns format version: 1\n1 columns:\n`a` UInt8\n")
(folder / "a.bin").write_bytes(clickhouse.compress(b"abc")[:-1])

report = inspect(folder, deep=True)
assert (report["format"], report["ok"]) == ("clickhouse-part", False)
assert [(it["code"], it["file"]) for it in report["findings"]] == [
    ("MISSING_FILE", "checksums.txt"),
    ("TRUNCATED", "a.bin"),
]
part = report["part"]
assert part.keys() >= {"layout", "rows", "blocks", "columns", "files", "lost", "intact", "flips"}
assert part["files"][0].keys() >= {"path", "size", "columns", "blocks", "state"}
assert (part["lost"][0]["column"], part["lost"][0]["files"]) == ("a", ["a.bin"])

assert inspect(folder / "a.bin")["findings"][0]["code"] == "TRUNCATED"
assert inspect(clickhouse.compress(b"abc"), name="all_1_1_0/a.bin", deep=False)["ok"]
