"""The third-party notices are current, and what is published carries them.

check_wheel.py looks for them in the wheel.
"""

import json
import runpy
import shutil

from support.paths import ROOT
from support.process import run

NOTICES = ROOT / "LICENSE-THIRD-PARTY"


def test_the_notices_are_current():
    current = runpy.run_path(ROOT / "scripts/release/notices.py")["notices"]()
    is_current = NOTICES.read_text(encoding="utf-8") == current
    assert is_current, "the dependencies have changed: run python3 scripts/release/notices.py"
    assert "zstd (the C library in zstd-sys)" in current
    assert "GNU GENERAL PUBLIC LICENSE" not in current


def test_each_npm_package_has_them(tmp_path):
    # A copy with an empty addon, since another test may be building the real one just now.
    manifest = json.loads((ROOT / "package.json").read_text()) | {"scripts": {}}
    (tmp_path / "package.json").write_text(json.dumps(manifest))
    for licence in ROOT.glob("LICENSE-*"):
        shutil.copy(licence, tmp_path)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/tightwire.linux-x64-gnu.node").touch()
    run(["npm", "pack"], cwd=tmp_path)
    (tarball,) = tmp_path.glob("*.tgz")
    run(["node", ROOT / "scripts/release/split-npm.mjs", tarball, "lib", "npm"], cwd=tmp_path)
    carried = [(folder / NOTICES.name).read_bytes() for folder in (tmp_path / "npm").iterdir()]
    assert carried == [NOTICES.read_bytes()] * 2


def test_the_page_has_them():
    page = (ROOT / "dist/inspector.html").read_text(encoding="utf-8")
    comment = page.rpartition("</html>")[2]
    assert comment.count("-->") == 1
    words = NOTICES.read_text(encoding="utf-8").split()
    assert {word for word in words if "--" not in word} <= set(comment.split())
