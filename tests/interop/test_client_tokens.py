"""Deduplication tokens, judged by the current engine behind a small HTTP front."""

import chdb.session
import pytest

from support import mock_http, plain_blocks
from tightwire.clickhouse import Client


@pytest.mark.parametrize(("window", "copies"), [(100, 1), (0, 2)])
def test_a_retry_is_dropped_only_by_a_table_that_deduplicates(tmp_path, window, copies):
    def store(exchange):
        token = exchange.parameters["insert_deduplication_token"]
        rows = plain_blocks.decompress(exchange.body).decode()
        engine.query(f"SET insert_deduplication_token = '{token}'")
        engine.query(f"{exchange.parameters['query']}\n{rows}")
        return exchange.reset() if len(server.requests) == 1 else exchange.reply()

    with chdb.session.Session(str(tmp_path)) as engine, mock_http.scripted(store) as server:
        engine.query(
            "CREATE TABLE t (x UInt8) ENGINE = MergeTree ORDER BY x "
            f"SETTINGS non_replicated_deduplication_window = {window}"
        )
        result = Client(server.url).insert("INSERT INTO t FORMAT TSV", "1\n", dedup_token="day-1")
        assert result.attempts == 2
        assert int(engine.query("SELECT count() FROM t", "TSV").bytes()) == copies
