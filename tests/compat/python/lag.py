import pyarrow as pa

import tightwire

rows = pa.table({"m": [1, 1, 1], "k": ["a", "a", "a"], "t": [3, 2, 1], "v": [5, 6, 7]})

stream = tightwire.lag(
    stream=rows,
    values=["v", "k"],
    partition_by=["m", "k"],
    order_by=[("t", "descending", "at_start")],
    sorted_by=[("m", "asc", "nulls_last"), "t DESC NULLS FIRST"],
    offset=2,
    default={"v": 0},
    max_state_bytes=1 << 20,
)
assert pa.schema(stream).names == ["m", "k", "t", "v", "v_lag", "k_lag"]
assert stream.__arrow_c_stream__(requested_schema=None)
lagged = pa.table(stream).to_pydict()
assert (lagged["v_lag"], lagged["k_lag"]) == ([0, 0, 5], [None, None, "a"])
assert stream.error is None

stream = tightwire.lag(rows, values="v", partition_by="k", order_by="v", sorted_by="v", default=1)
assert pa.table(stream)["v_lag"].to_pylist() == [1, 5, 6]

stream = tightwire.lag(rows, values="v", partition_by=None, order_by="t", sorted_by="t")
try:
    pa.table(stream)
except pa.ArrowInvalid as error:
    assert str(error).startswith("UNORDERED")
assert isinstance(stream.error, tightwire.Error) and stream.error.code == "UNORDERED"
