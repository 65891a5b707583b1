import inspect

import tightwire
from tightwire import clickhouse

data = clickhouse.encode_rows(structure="id UInt8, v Dynamic", rows=[(1, "a")], timezone="UTC")
assert clickhouse.decode_rows(data=data) == [{"id": 1, "v": "a"}]
[(_, typed)] = clickhouse.decode_rows(data, tuples=True, exact=True)
assert typed == clickhouse.Typed(type="String", value="a")

try:
    clickhouse.encode_rows("id UInt8", [{"id": 256}])
except tightwire.DataError as error:
    assert (error.code, error.row, error.column) == ("INVALID_ROW", 0, "id")
else:
    raise AssertionError("no error")

client = clickhouse.Client("http://127.0.0.1")  # It connects only when a call is made.
inspect.signature(client.insert_rows).bind(
    table="t", rows=[], columns=["id"], dedup_token="token", settings={}
)
for read in (client.query_rows, client.stream_rows):
    inspect.signature(read).bind(sql="SELECT 1", tuples=True, exact=True, params={}, settings={})
