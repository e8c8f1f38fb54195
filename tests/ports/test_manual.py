from pathlib import Path

import pytest

from support import pages

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", list(filter(pages.builds_ports, PAGES)), ids=lambda page: page.name)
def test_examples_that_install_ports_work_as_written(page, project, program, monkeypatch):
    monkeypatch.setenv("WITBOX_CHECKOUT", str(ROOT))
    program("git")
    pages.follow(page)
