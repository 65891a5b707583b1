from support.examples import run_examples
from support.javascript import each_backend


@each_backend
def test_examples(tmp_path, clickhouse_url, backend):
    replace, env = {"http://localhost:8123": clickhouse_url}, {"TIGHTWIRE_BACKEND": backend}
    printed = run_examples("docs/javascript.md", "js", tmp_path, replace, env)
    assert printed == '[ { last: 2 } ]\n18\n{"id":1}\n{"id":2}\n\nTRUNCATED 0\nwasm 30\n'
