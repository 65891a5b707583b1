"""Runs the examples in the manual.

Every block fenced as `python`, `js` or `sh` is an example. Commands that are not for the tests to
run, such as installs, are fenced as `console`, and output as `text`.
"""

import os
import re
import sys

from .paths import CLI, ROOT
from .process import run

RUNNERS = {
    "python": ("example.py", [sys.executable]),
    "js": ("example.mjs", ["node"]),
    "sh": ("example.sh", ["bash", "-euo", "pipefail"]),
}


def examples(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} example"
    return found


def run_examples(page, language, folder, replace=None, env=None):
    """Runs a page's examples as one program in `folder`, and returns what it printed.

    `replace` swaps text, such as a server's usual address for that of the test's own.
    """
    program = "\n".join(examples(page, language))
    for old, new in (replace or {}).items():
        program = program.replace(old, new)
    name, runner = RUNNERS[language]
    (folder / name).write_text(program, encoding="utf-8")
    if language == "js":
        link_packages(folder)
    env = with_cli_on_path() | (env or {})
    return run([*runner, name], cwd=folder, env=env).decode(errors="replace")


def with_cli_on_path():
    return {"PATH": f"{CLI.parent}{os.pathsep}{os.environ['PATH']}"}


def link_packages(folder):
    """Lets JavaScript in `folder` import this package and its development dependencies."""
    modules = folder / "node_modules"
    if not modules.exists():
        modules.mkdir()
        (modules / "tightwire").symlink_to(ROOT)
        for package in (ROOT / "node_modules").iterdir():
            (modules / package.name).symlink_to(package)
