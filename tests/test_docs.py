import re
from pathlib import Path

import pytest

from support import pages

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK = [page for page in PAGES if any(pages.examples(page)) and not pages.builds_ports(page)]


@pytest.mark.parametrize("page", QUICK, ids=lambda p: p.name)
def test_examples_work_as_written(page, project, program, monkeypatch, request):
    monkeypatch.setenv("WITBOX_CHECKOUT", str(ROOT))
    for needed in ("jco", "cosign", "oras", "docker-registry"):
        if any(re.search(rf"\b{needed}\b", body) for *_, body in pages.examples(page)):
            program(needed)
    if any("unshare" in body for *_, body in pages.examples(page)):
        request.getfixturevalue("mounted")
    pages.follow(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
