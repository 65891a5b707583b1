"""Installed outside the checkout, in each way that users install it, the README's example runs."""

import os
import sys

import pytest

from support import plain_blocks, source_builds
from support.examples import examples
from support.paths import ROOT
from support.process import run
from support.snapshot import commit_working_tree

pytestmark = pytest.mark.timeout(1200)


def packed(folder, *maturin_args):
    run([sys.executable, "-m", "maturin", *maturin_args, "--out", folder])
    (package,) = folder.iterdir()
    return package


SOURCES = {
    "wheel": lambda folder: packed(folder, "build", "--release"),
    "sdist": lambda folder: packed(folder, "sdist"),
    "git": lambda folder: f"git+{commit_working_tree(folder)}",
}


@pytest.mark.parametrize("source", SOURCES)
def test_pip_install(source, tmp_path):
    programs = tmp_path / "venv" / "bin"
    run([sys.executable, "-m", "venv", "--without-pip", programs.parent])
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    package = SOURCES[source](tmp_path / "dist")
    run([*pip, "install", "--no-cache-dir", package], env=source_builds.environment(tmp_path))

    example = examples("README.md", "python")[1]
    assert run([programs / "python", "-I", "-c", example], cwd=tmp_path) == b"True\n"
    run([programs / "python", "-I", ROOT / "tests/install/check_wheel.py"], cwd=tmp_path)
    assert_command_works(programs / "tightwire")
    (package,) = programs.parent.glob("lib/*/site-packages/tightwire")
    sources = ROOT / "bindings-py/python/tightwire"
    for pattern in ("py.typed", "**/*.pyi", "**/*.sql"):
        shipped = {file.relative_to(package) for file in package.glob(pattern)}
        assert shipped == {file.relative_to(sources) for file in sources.glob(pattern)} != set()


def test_cargo_install(tmp_path):
    commit_working_tree(tmp_path / "repository")
    install = [
        "cargo",
        "install",
        "--locked",
        "--path",
        tmp_path / "repository/cli",
        "--root",
        tmp_path,
    ]
    run(install, cwd=tmp_path, env=source_builds.environment(tmp_path))
    assert_command_works(tmp_path / "bin" / "tightwire")


def assert_command_works(program):
    data = os.urandom(100) * 100
    assert plain_blocks.decompress(run([program, "clickhouse", "compress"], input=data)) == data
