"""Checks an installed wheel with the block vectors, and with nothing but the standard library."""

import importlib.metadata
import pathlib
import sys
import sysconfig

from tightwire import clickhouse

sys.path.append(str(pathlib.Path(__file__).parents[1]))
from support import vectors

for case in vectors.load("clickhouse", "decode"):
    vectors.assert_bytes(clickhouse.decompress(vectors.build(case["body"])), case["raw"])
for case in vectors.load("clickhouse", "encode"):
    body = clickhouse.compress(vectors.build(case["raw"]), **case["options"])
    vectors.assert_bytes(body, case["body"])

assert "LICENSE-THIRD-PARTY" in [file.name for file in importlib.metadata.files("tightwire")]
if sysconfig.get_config_var("Py_GIL_DISABLED"):
    assert not sys._is_gil_enabled(), "importing tightwire turned the GIL on"
