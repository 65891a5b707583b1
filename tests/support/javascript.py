"""Runs the JavaScript tests that need a server, which Python starts."""

import pytest

from .paths import ROOT
from .process import run

each_backend = pytest.mark.parametrize("backend", ["native", "wasm"])

# An environment in which results under Node are plain Uint8Arrays, as they are in a browser.
WITHOUT_BUFFERS = {
    "TIGHTWIRE_BACKEND": "wasm",
    "NODE_OPTIONS": f"--import={(ROOT / 'js/tests/support/without-buffers.mjs').as_uri()}",
}


def environment_of(host):
    """`host` is a backend for Node to load, "" for its own choice, or "chromium"."""
    return {"TIGHTWIRE_BACKEND": "" if host == "chromium" else host}


def run_tests(path, host="", **env):
    """Runs a `node:test` file on `host`, with `env` added to its environment."""
    runner = ["js/tests/server/in-chromium.mjs"] if host == "chromium" else []
    run(["node", "--test-reporter=spec", *runner, path], env=environment_of(host) | env)
