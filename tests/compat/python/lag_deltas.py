import pyarrow as pa

import tightwire

parts = [pa.table({"m": [1, 1], "t": t, "v": v}) for t, v in [([1, 3], [5, 2]), ([2, 4], [9, 6])]]
window = {"partition_by": "m", "order_by": "t", "sorted_by": "m, t"}

found = pa.table(tightwire.lag(parts, values="v", delta="counter", **window))
assert found["v_delta"].to_pylist() == [None, 4, 2, 4]

found = pa.table(tightwire.lag(stream=parts, values="v, t", delta={"v": "difference"}, **window))
assert found.column_names == ["m", "t", "v", "v_lag", "t_lag", "v_delta"]
assert found["v_delta"].to_pylist() == [None, 4, -7, 4]
