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


@pytest.fixture(params=["Client", "AsyncClient"])
def Client(request):
    """Runs a test once with each Python client, as a class with the blocking interface."""
    # Tests of other languages must not need the Python package.
    from tightwire import clickhouse

    from .clients import BlockingAsyncClient

    return clickhouse.Client if request.param == "Client" else BlockingAsyncClient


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


def pytest_collection_modifyitems(config, items):
    """Only the core cares about a user's profile, so `AsyncClient` runs under the default one."""

    def is_repeat(item):
        params = item.callspec.params if hasattr(item, "callspec") else {}
        user = params.get("clickhouse_user", clickhouse_server.USER)
        return params.get("Client") == "AsyncClient" and user != clickhouse_server.USER

    config.hook.pytest_deselected(items=list(filter(is_repeat, items)))
    items[:] = [item for item in items if not is_repeat(item)]
