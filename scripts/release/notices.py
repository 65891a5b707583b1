"""Writes LICENSE-THIRD-PARTY, which the wheel, the npm packages and the inspector's page carry.

Cargo says which crates end up in a binary on any platform that is released. Their own licence files
are copied, because a licence's name alone has no copyright line, no NOTICE and no vendored C.
"""

import collections
import json
import pathlib
import re
import subprocess

ROOT = pathlib.Path(__file__).parents[2]
NOTICES = ROOT / "LICENSE-THIRD-PARTY"
BINARIES = ["tightwire-cli", "tightwire-node", "tightwire-py", "tightwire-wasm"]
INTRODUCTION = """\
Third-party software in tightwire's binaries

This file covers the Python module, the command, the Node addon, the WebAssembly
module and the inspector's page, on every platform. Each holds only a part of
what is listed. Where a crate offers the MIT licence as a choice, that is taken.
All of them also hold parts of Rust's standard library.
"""
RULE = "=" * 80


def cargo(*arguments):
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def linked_crates():
    workflow = (ROOT / ".github/workflows/release.yml").read_text(encoding="utf-8")
    targets = {"wasm32-unknown-unknown", *re.findall(r"target: (\w+-[\w-]+)", workflow)}
    tree = cargo(
        "tree",
        "--all-features",
        "--edges=normal,no-proc-macro",
        "--prefix=none",
        *(f"--package={name}" for name in BINARIES),
        *(f"--target={target}" for target in targets),
    )
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    crates = json.loads(cargo("metadata", "--all-features", "--format-version=1"))["packages"]
    return [it for it in crates if it["source"] and (it["name"], it["version"]) in linked]


def licence_files(folder):
    pattern = re.compile("(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
    return sorted(file for file in folder.iterdir() if file.is_file() and pattern.match(file.name))


def mit_licence(holders):
    terms = (ROOT / "LICENSE-MIT").read_text(encoding="utf-8")
    return f"Copyright (c) {holders}\n\n{terms[terms.index('Permission is') :]}"


def texts_of(crate):
    """Yields each text that a crate asks for, after the name of what it covers."""
    name, licence = crate["name"], crate["license"]
    folder = pathlib.Path(crate["manifest_path"]).parent
    files = licence_files(folder)
    is_mit_enough = "MIT" in re.split(" OR |/", licence) and " AND " not in licence
    if is_mit_enough and any("MIT" in file.name.upper() for file in files):
        files = [file for file in files if re.search("MIT|NOTICE", file.name.upper())]
    for file in files:
        yield name, file.read_text(encoding="utf-8")
    if not files:
        if not is_mit_enough:
            raise LookupError(f"{name} has no licence file, and its licence is {licence}")
        authors = [author.partition(" <")[0] for author in crate["authors"]]
        yield name, mit_licence(", ".join(authors) or f"The authors of {name}")

    for library in sorted(folder.glob("*/")) if name.endswith("-sys") else []:
        # ZSTD offers the GPL in COPYING or a BSD licence in LICENSE, which sorts last.
        for file in licence_files(library)[-1:]:
            yield f"{library.name} (the C library in {name})", file.read_text(encoding="utf-8")


def notices():
    texts = [pair for crate in linked_crates() for pair in texts_of(crate)]
    texts.append(("Rust's standard library", mit_licence("The Rust Project Contributors")))
    # Texts that differ only in their line breaks are shown once.
    groups = collections.defaultdict(dict)
    for name, text in sorted(texts):
        groups[tuple(text.split())][name] = text
    sections = [INTRODUCTION]
    for group in groups.values():
        lines = next(iter(group.values())).strip("\n").splitlines()
        sections.append("\n".join([RULE, *group, RULE, "", *map(str.rstrip, lines), ""]))
    return "\n".join(sections)


if __name__ == "__main__":
    NOTICES.write_text(notices(), encoding="utf-8", newline="\n")
