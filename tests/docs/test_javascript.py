import pytest

from support.examples import run_examples
from support.javascript import WITHOUT_BUFFERS, environment_of


@pytest.mark.parametrize(
    "env", [environment_of("native"), WITHOUT_BUFFERS], ids=["native", "wasm without buffers"]
)
def test_examples(tmp_path, clickhouse_url, env):
    replace = {"http://localhost:8123": clickhouse_url}
    printed = run_examples("docs/javascript.md", "js", tmp_path, replace, env)
    assert printed == '[ { last: 2 } ]\n18\n{"id":1}\n{"id":2}\n\nTRUNCATED 0\nwasm 30\n'
