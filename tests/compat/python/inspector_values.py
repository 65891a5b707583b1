from tightwire import clickhouse, inspect

report = inspect("id\tpos\n1\tMariaDB/0-1-5\n2\tMariaDB/0-1-6\n", value=2)
assert (report["value"], report["unexamined"], report["capture"]) == (2, None, None)
assert report["values"][1].keys() >= {"label", "format", "ok", "verdict", "findings", "content"}
assert report["content"]["holes"] == []

rows = inspect(clickhouse.compress(b"1\ta\nx\tb\n"), structure="n UInt8, s String", row=2)["rows"]
assert (rows["format"], rows["count"], rows["first"]) == ("TabSeparated", 2, 2)
assert (rows["columns"][0], rows["preview"]) == ({"name": "n", "type": "UInt8"}, [["x", "b"]])
assert rows["bad"] == {"row": 2, "column": "n", "offset": 4}
