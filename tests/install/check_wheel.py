"""Runs the block vectors on an installed wheel, with nothing but the standard library."""

import pathlib
import sys

from tightwire import clickhouse

sys.path.append(str(pathlib.Path(__file__).parents[1]))
from support import vectors

for case in vectors.load("clickhouse", "decode"):
    vectors.assert_bytes(clickhouse.decompress(vectors.build(case["body"])), case["raw"])
for case in vectors.load("clickhouse", "encode"):
    body = clickhouse.compress(vectors.build(case["raw"]), **case["options"])
    vectors.assert_bytes(body, case["body"])
