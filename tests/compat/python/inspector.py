from tightwire import inspect

value = bytes.fromhex("05000000789CCB48CDC9C90700062C0215")

report = inspect(data=value.hex(), spelling="hex", max_output=5, max_nodes=1, reader_version=None)
assert (report["version"], report["format"], report["spelling"]) == (1, "mysql", "hex")
assert report["ok"] and report["verdict"] and report["evidence"]
assert (report["size"], report["findings"], report["audit"], report["omitted"]) == (17, [], None, 3)
content = {"size": 5, "complete": True, "encoding": "text", "preview": "hello"}
assert report["content"].items() >= content.items()
(node,) = report["nodes"]
assert node["label"] and node["value"] and (node["range"], node["children"]) == ([0, 4], [])

(finding,) = inspect(value[4:])["findings"]
assert (finding["code"], finding["severity"], finding["offset"]) == ("MISSING_LENGTH", "error", 0)
assert finding["message"] and finding["hint"]

for spelling in ("raw", "base64", "decimal", "escaped", "sql", "hexdump", "hexdump-swapped"):
    assert inspect(b"", spelling=spelling)["spelling"] == spelling

dump = '{"topic":"t","partition":0,"offset":7,"key":null,"payload":null}\n'
audit = inspect(dump, reader_version=13)["audit"]
assert (audit["reader_version"], audit["partitions"][0]["first_offset"]) == (13, "7")
