"""Programs that use the whole released interface. Add to them, but never change what is there:
if one fails, so does some user's. The Rust one is in core/tests/compat.
"""

import pathlib
import shutil
import sys

import pytest

from support.examples import link_packages, with_cli_on_path
from support.javascript import each_backend
from support.paths import ROOT
from support.process import run

HERE = pathlib.Path(__file__).parent


def each_program(pattern):
    programs = sorted(HERE.glob(pattern))
    assert programs
    return pytest.mark.parametrize("program", programs, ids=lambda program: program.stem)


@each_program("python/*.py")
def test_python(program, tmp_path):
    run([sys.executable, "-I", "-W", "error::DeprecationWarning", program], cwd=tmp_path)


@each_program("cli/*.sh")
def test_command_line(program, tmp_path):
    run(["bash", "-euxo", "pipefail", program], cwd=tmp_path, env=with_cli_on_path())


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    link_packages(folder)
    sources = [shutil.copy(source, folder) for source in HERE.glob("node/*.mts")]
    flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"]
    run([ROOT / "node_modules/.bin/tsc", *flags, *sources], cwd=folder)
    return folder


@each_backend
@each_program("node/*.mts")
def test_node(program, backend, compiled):
    run(["node", f"{program.stem}.mjs"], cwd=compiled, env={"TIGHTWIRE_BACKEND": backend})
