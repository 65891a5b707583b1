import inspect

from tightwire import clickhouse

client = clickhouse.Client("http://127.0.0.1")  # It connects only when a call is made.
inspect.signature(client.insert_arrow).bind(table="t", stream=None, dedup_token="a", settings={})
inspect.signature(client.insert_df).bind(table="t", frame=None, dedup_token="a", settings={})
for read in (client.query_arrow, client.query_df):
    inspect.signature(read).bind(sql="SELECT 1", exact=True, params={}, settings={})

for insert in (client.insert_arrow, client.insert_df):
    try:
        insert("t", [{"id": 1}])
    except TypeError:
        continue
    raise AssertionError("no error")
