import io

import tightwire
from tightwire import clickhouse

writing = {"method": "zstd", "level": 2, "block_size": 3, "threads": 1}
reading = {"max_output": 100, "threads": 1}
assert isinstance(tightwire.__version__, str)

body = clickhouse.compress(data=b"rows", **writing)
assert clickhouse.decompress(body=body, **reading) == b"rows"

compressor = clickhouse.Compressor(**writing)
assert compressor.compress(chunk=b"rows") + compressor.flush() == body
decompressor = clickhouse.Decompressor(**reading)
assert decompressor.decompress(chunk=body, max_length=1) == b"r"
assert not decompressor.needs_input
assert decompressor.finish() == b"ows"
assert compressor.batch_size > 0 and decompressor.batch_size > 0

with clickhouse.open(file="rows", mode="wt", encoding="ascii", errors="strict", **writing) as file:
    file.write("rows")
with clickhouse.open("rows", "rt", newline="", **reading) as file:
    assert file.read() == "rows"
assert clickhouse.open(io.BytesIO(body)).read() == b"rows"

try:
    clickhouse.decompress(b"!")
except tightwire.DataError as error:
    assert isinstance(error, tightwire.Error) and isinstance(error, ValueError)
    assert (error.code, error.offset, error.server_code) == ("TRUNCATED", 0, None)
    assert error.message in str(error)
else:
    raise AssertionError("no error")
