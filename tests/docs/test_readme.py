"""The README's examples run in test_rows.py, in tests/install and in Chromium."""

import re
import runpy

import pytest

from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_chart_shows_the_table():
    chart = runpy.run_path(ROOT / "benchmarks" / "chart.py")
    assert chart["CHART"].read_text(encoding="utf-8") == chart["draw"]()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"]\((?!https:)(\S+?)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.is_file(), link
        assert not anchor or anchor in anchors(target), link
