"""Runs the JavaScript tests that need a server, which Python starts."""

import pytest

from .process import run

each_backend = pytest.mark.parametrize("backend", ["native", "wasm"])


def run_tests(path, backend="", **env):
    """Runs a `node:test` file, with `env` added to its environment."""
    run(["node", "--test-reporter=spec", path], env={"TIGHTWIRE_BACKEND": backend, **env})
