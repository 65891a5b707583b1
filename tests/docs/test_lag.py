from support.examples import examples, run_examples

PAGE = "docs/lag.md"


def test_python_examples_print_what_their_comments_say(tmp_path):
    lines = "".join(examples(PAGE, "python")).splitlines()
    promised = [line.partition("  # ")[2] for line in lines if "print(" in line]
    assert run_examples(PAGE, "python", tmp_path).splitlines() == promised


def test_shell_example(tmp_path):
    assert [run_examples(PAGE, "sh", tmp_path)] == examples(PAGE, "text")
