"""The examples in docs/tiering.md, on two real clusters."""

import re
import sys

import pytest

from support import vectors
from support.examples import run_examples
from support.paths import ROOT
from support.tiering import rows

pytest_plugins = ["support.tiering_fixtures"]

PAGE = "docs/tiering.md"


@pytest.mark.parametrize("language", ["python", "sh"])
def test_examples(pair, tmp_path, language):
    # No other session takes a lock here, and the marks are passed, so the first run drops.
    pair.start()
    pair.both("ALTER TABLE jan RENAME TO events_2020_01")
    pair.manage()
    pair.hot.execute(
        "CREATE VIEW feeds AS SELECT 'public.events' AS source, 'streaming' AS state,"
        " confirmed_flush_lsn AS committed_lsn FROM pg_replication_slots"
    )
    replace = {
        "postgresql://hot/shop": pair.hot_dsn,
        "postgresql://cold/shop": pair.cold_dsn,
        "archive": pair.name,
        "python -m": f"{sys.executable} -m",
    }
    printed = run_examples(PAGE, language, tmp_path, replace)
    assert 'tightwire_tiering_pending_chunks{table="public.events"} 0.0' in printed
    assert len(rows(pair.hot, "events_2020_01")) == 10
    assert not pair.exists("feb")


def test_every_reason_is_explained():
    explained = set(re.findall(r"`(\w+)`", (ROOT / PAGE).read_text(encoding="utf-8")))
    assert {case["reason"] for case in vectors.load("tiering", "gate")} - explained == {None}
