from support.examples import run_examples

PAGE = "docs/clickhouse.md"


def test_python_examples(tmp_path, clickhouse_url):
    printed = run_examples(PAGE, "python", tmp_path, {"http://localhost:8123": clickhouse_url})
    assert '"total": "3"' in printed or '"total": 3' in printed
    assert printed.count("""b'{"id":2}\\n'\n""") == 2
    assert printed.endswith("""['{"id":1}\\n']\nTRUNCATED 0\n""")


def test_shell_examples(tmp_path):
    assert run_examples(PAGE, "sh", tmp_path) == "100000\n"
