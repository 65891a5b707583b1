import pytest

from support.examples import run_examples
from support.javascript import WITHOUT_BUFFERS, environment_of


@pytest.mark.parametrize(
    "env", [environment_of("native"), WITHOUT_BUFFERS], ids=["native", "wasm without buffers"]
)
def test_examples(tmp_path, clickhouse_url, env):
    replace = {"http://localhost:8123": clickhouse_url}
    printed = run_examples("docs/javascript.md", "js", tmp_path, replace, env)
    assert printed.splitlines() == [
        "[ { last: 2 } ]",
        "18",
        *['{"id":1}', '{"id":2}', ""],
        "TRUNCATED 0",
        "true ('2026-01-02 03:04:05',[1,1152921504606846976])",
        "wasm 30",
    ]
