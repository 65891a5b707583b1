"""What `tightwire.tiering` does without a server."""

import hashlib
import importlib.resources
import json
import socket
import subprocess
import sys
import traceback
from datetime import timedelta

import pytest

import tightwire
from support import vectors
from tightwire._native import tiering as core
from tightwire.tiering import Tiering, _database

SECRET = "hunter2"


@vectors.each("tiering", "gate")
def test_gate_vectors(case):
    reason, _ = core.decide(json.dumps(case["facts"])) or (None, "")
    assert reason == case["reason"]
    assert core.needs_comparison(json.dumps(case["facts"])) == case["needs_comparison"]


@vectors.each("tiering", "lsn")
def test_lsn_vectors(case):
    if "error" in case:
        with pytest.raises(tightwire.DataError) as raised:
            core.parse_lsn(case["text"])
        assert raised.value.code == case["error"]["code"]
    else:
        assert core.parse_lsn(case["text"]) == int(case["position"])
        assert core.format_lsn(int(case["position"])) == case["printed"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cold": None},
        {"cold": " "},
        {"verify": False, "lock_timeout": timedelta(0)},
        {"verify": False, "lock_timeout": timedelta(hours=2)},
    ],
)
def test_unsafe_options_are_refused(options):
    with pytest.raises(tightwire.DataError):
        Tiering("dbname=hot", **options)


@pytest.mark.parametrize(
    "options", [{"verify": None}, {"cold": False}, {"cold": "dbname=cold", "lock_timeout": 100}]
)
def test_wrong_types_are_refused(options):
    with pytest.raises(TypeError):
        Tiering("dbname=hot", **options)


@pytest.mark.parametrize(
    "dsn",
    [
        f"password=two {SECRET}",
        f"postgresql://user:{SECRET}%zz@127.0.0.1/db",
        f"postgresql://user:at@{SECRET}@127.0.0.1/db",
        f"postgresql://user:{SECRET}/slash@127.0.0.1/db",
        f"jdbc:postgresql://user:{SECRET}@127.0.0.1/db",
        f"password={SECRET}\0 dbname=other",
    ],
)
def test_a_malformed_dsn_is_not_shown(dsn):
    with pytest.raises(tightwire.DataError, match="DSN is malformed") as raised:
        Tiering(dsn, verify=False)
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.delenv("PGCONNECT_TIMEOUT", raising=False)
    monkeypatch.setattr(_database, "_CONNECT_TIMEOUT_SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        tiering = Tiering(f"host=127.0.0.1 port={silent.getsockname()[1]}", verify=False)
        with pytest.raises(tightwire.Error, match=r"CONNECTION_FAILED: hot database: .*timeout"):
            tiering.status()


def test_the_repr_shows_no_password():
    tiering = Tiering(f"\ufeffpassword={SECRET}\r\n", cold=f"password={SECRET}")
    assert SECRET not in repr(tiering) + repr(vars(tiering))


def test_a_released_schema_version_never_changes():
    script = importlib.resources.files("tightwire.tiering") / "sql" / "schema_1.sql"
    digest = hashlib.sha256(script.read_text("utf-8").encode()).hexdigest()
    assert digest == "98c1b6e06eca9b9d36caa2c9310f016955bd5c08ba5de20e52b189497ce2ecdf"


@pytest.mark.parametrize("missing", ["psycopg", "prometheus_client"])
def test_without_the_extra_the_import_says_how_to_get_it(missing):
    program = f"import sys; sys.modules[{missing!r}] = None; import tightwire.tiering"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install 'tightwire[tiering]'" in done.stderr.splitlines()[-1]
