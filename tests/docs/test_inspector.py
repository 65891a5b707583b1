from support.examples import examples, run_examples

PAGE = "docs/inspector.md"


def test_the_command_prints_what_the_manual_shows(tmp_path):
    assert run_examples(PAGE, "sh", tmp_path) == "".join(examples(PAGE, "text"))


def test_python_example(tmp_path):
    assert run_examples(PAGE, "python", tmp_path) == "False HALVES_SWAPPED\n"


def test_javascript_example(tmp_path):
    assert run_examples(PAGE, "js", tmp_path) == "mysql hex hello\n[ { offset: 30, bit: 2 } ]\n"
