"""Fixtures for every test. A server that only one file uses has its fixture there."""

import os
import pathlib

import pytest

from . import clickhouse_18, clickhouse_server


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


@pytest.fixture(scope="session")
def clickhouse_18_url():
    with clickhouse_18.running() as url:
        yield url


@pytest.fixture(
    params=[
        pytest.param(clickhouse_server.USER, id="default"),
        pytest.param(clickhouse_server.COMPATIBLE_USER, id="compatibility=25.8"),
        pytest.param(clickhouse_server.READONLY_USER, id="readonly=1"),
    ]
)
def clickhouse_user(request):
    """Runs a test once under each settings profile, as the name of a user who has it."""
    return request.param
