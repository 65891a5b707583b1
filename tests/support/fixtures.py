"""Fixtures for every test. A server that only one file uses has its fixture there."""

import os
import pathlib

import pytest

from . import clickhouse_server


@pytest.fixture(scope="session")
def conformance_dir():
    folder = os.environ.get("TIGHTWIRE_CONFORMANCE_DIR")
    if not folder:
        pytest.skip("outside test data: set TIGHTWIRE_CONFORMANCE_DIR")
    return pathlib.Path(folder)


@pytest.fixture(scope="session")
def clickhouse_url():
    with clickhouse_server.running() as url:
        yield url
