"""Installed outside the checkout, from the tarball or from git, the README's example runs."""

import json
import pathlib
import shutil

import pytest

from support.examples import examples
from support.paths import ROOT, TARGET
from support.process import run

pytestmark = pytest.mark.timeout(1200)

USE_WASM = """
import { clickhouse, init } from "tightwire/wasm";
await init();
console.log(clickhouse.decompressSync(clickhouse.compressSync("rows")).toString());
"""


def install(source, project):
    project.mkdir()
    (project / "package.json").write_text("{}")
    command = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", source]
    # Dependencies are compiled once; our own crates are built from what git gave.
    run(command, cwd=project, env={"CARGO_TARGET_DIR": str(TARGET)})
    return project


def output_of(program, project, backend="native"):
    command = ["node", "--input-type=module", "-e", program]
    return run(command, cwd=project, env={"TIGHTWIRE_BACKEND": backend})


def assert_readme_example_runs(project, backend):
    example = examples("README.md", "js")[0]
    printed = output_of(example, project, backend)
    assert printed.strip()
    assert printed == output_of(example, ROOT)


def test_install_from_the_tarball(tmp_path):
    run(["npm", "run", "dist"])
    version = json.loads((ROOT / "package.json").read_text())["version"]
    project = install(ROOT / "dist" / f"tightwire-{version}.tgz", tmp_path / "project")

    assert_readme_example_runs(project, "native")
    assert_readme_example_runs(project, "wasm")
    assert output_of(USE_WASM, project) == b"rows\n"
    assert [path.name for path in project.glob("node_modules/[!.]*")] == ["tightwire"]
    package = project / "node_modules" / "tightwire"
    for entry in (".", "./wasm"):
        paths = json.loads((package / "package.json").read_text())["exports"][entry]
        assert (package / paths["types"]).exists()


def commit_working_tree(repository):
    """Cargo's cache is shared, so what is built there must be what the checkout holds."""
    listing = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    for name in listing.decode().split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "--all"], ["commit", "--message=Snapshot"]):
        run([*git, *step], cwd=repository)
    return repository


def test_install_from_git(tmp_path):
    repository = commit_working_tree(tmp_path / "repository")
    project = install(f"git+{repository.as_uri()}", tmp_path / "project")
    assert_readme_example_runs(project, "native")

    library = run(["rustc", "--print=target-libdir", "--target=wasm32-unknown-unknown"])
    if pathlib.Path(library.decode().strip()).exists():
        assert output_of(USE_WASM, project) == b"rows\n"
    else:
        with pytest.raises(AssertionError, match="rustup target add wasm32-unknown-unknown"):
            output_of(USE_WASM, project)


def test_the_lock_file_names_no_host():
    packages = json.loads((ROOT / "package-lock.json").read_text())["packages"]
    assert [name for name, package in packages.items() if "resolved" in package] == []
