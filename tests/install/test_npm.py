"""Installed outside the checkout, from the tarball or from git, the README's example runs."""

import json
import os
import pathlib

import pytest

from support import source_builds
from support.examples import examples
from support.paths import ROOT
from support.process import run
from support.snapshot import commit_working_tree

pytestmark = pytest.mark.timeout(1200)

USE_WASM = """
import { clickhouse, init } from "tightwire/wasm";
await init();
const body = clickhouse.compressSync("rows", { method: "zstd" });
console.log(clickhouse.decompressSync(body).toString());
"""
WARN_TO_OUTPUT = "console.warn = console.log;"


def install(source, project, *flags, env=None):
    project.mkdir()
    (project / "package.json").write_text("{}")
    command = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", *flags, source]
    run(command, cwd=project, env=env)
    return project


def output_of(program, project, backend="native"):
    command = ["node", "--input-type=module", "-e", program]
    return run(command, cwd=project, env={"TIGHTWIRE_BACKEND": backend})


def assert_readme_example_runs(project, backend):
    example = examples("README.md", "js")[0]
    printed = output_of(example, project, backend)
    assert printed.strip()
    assert printed == output_of(example, ROOT)


@pytest.fixture(scope="module")
def tarball():
    run(["npm", "run", "dist"])
    version = json.loads((ROOT / "package.json").read_text())["version"]
    return ROOT / "dist" / f"tightwire-{version}.tgz"


def test_install_from_the_tarball(tarball, tmp_path):
    project = install(tarball, tmp_path / "project")

    assert_readme_example_runs(project, "native")
    assert_readme_example_runs(project, "wasm")
    assert output_of(WARN_TO_OUTPUT + USE_WASM, project) == b"rows\n"
    assert [path.name for path in project.glob("node_modules/[!.]*")] == ["tightwire"]
    package = project / "node_modules" / "tightwire"
    for entry in (".", "./wasm"):
        paths = json.loads((package / "package.json").read_text())["exports"][entry]
        assert (package / paths["types"]).exists()


def test_install_as_the_release_splits_it(tarball, tmp_path):
    run(["node", "scripts/release/split-npm.mjs", tarball, "lib", tmp_path])
    (addon,) = tmp_path.glob("tightwire-*")
    main = tmp_path / "tightwire"
    manifest = json.loads((main / "package.json").read_text())
    assert manifest["optionalDependencies"] == {addon.name: manifest["version"]}
    assert not list(main.glob("lib/*.node"))
    project = install(main, tmp_path / "project", "--install-links", "--offline", addon)
    assert_readme_example_runs(project, "native")


def test_install_from_git_without_clang(tmp_path):
    source = f"git+{commit_working_tree(tmp_path / 'repository')}"
    # npm builds a git dependency inside its cache.
    env = source_builds.environment(tmp_path) | {"npm_config_cache": str(tmp_path / "cache")}
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "clang").symlink_to("/bin/false")
    env["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    project = install(source, tmp_path / "project", env=env)
    assert_readme_example_runs(project, "native")

    library = run(["rustc", "--print=target-libdir", "--target=wasm32-unknown-unknown"])
    if pathlib.Path(library.decode().strip()).exists():
        warning, rows = output_of(WARN_TO_OUTPUT + USE_WASM, project).splitlines()
        assert (b"built without clang" in warning, rows) == (True, b"rows")
    else:
        with pytest.raises(AssertionError, match="rustup target add wasm32-unknown-unknown"):
            output_of(USE_WASM, project)


def test_the_lock_file_names_no_host():
    packages = json.loads((ROOT / "package-lock.json").read_text())["packages"]
    assert [name for name, package in packages.items() if "resolved" in package] == []
