import pytest

from support import mysql_server
from support.examples import examples, run_examples

PAGE = "docs/mysql.md"


@pytest.fixture(scope="module")
def to_our_server():
    with mysql_server.running("mariadb") as socket:
        yield {"/run/mysqld/mysqld.sock": socket}


def test_python_examples(tmp_path, to_our_server):
    printed = run_examples(PAGE, "python", tmp_path, to_our_server)
    assert printed == "b'from us' b'from the server' 15\n" + "".join(examples(PAGE, "text")[:3])


def test_javascript_examples(tmp_path, to_our_server):
    assert run_examples(PAGE, "js", tmp_path, to_our_server) == "from us 9007199254740993n\n40n\n"


def test_shell_examples(tmp_path):
    assert run_examples(PAGE, "sh", tmp_path) == "".join(examples(PAGE, "text")[3:])
    assert (tmp_path / "hello.txt").read_text() == "hello"
