"""The server's web pages, in headless Chromium."""

import shlex

import pytest
from playwright.sync_api import sync_playwright

from support.components import make_component, publish
from support.index_server import index_server
from support.indexes import fetch, make_index, other_home
from witbox_index.publisher import give_notice
from witbox_index.server import pages
from witbox_index.tokens import Tokens
from witbox_registry.build import build
from witbox_registry.names import parse_release
from witbox_registry.signing.keys import signing_key

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
README = f"""# Title

{HOSTILE}

[run](javascript:document.title=1) ![tracker](https://example.com/pixel.png) {"wide" * 200}

## Needs
"""
WIT = f"""package acme:search@1.0.0;

interface query {{
    /// Gives the **answer**. {HOSTILE}
    answer: func() -> u32;
}}
"""


@pytest.fixture(scope="module")
def browser(program):
    offline = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    offline += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=offline)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """An index's repository, its server's URL, and the key that signed its packages."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "search/wit").mkdir(parents=True)
    (folder / "search/wit/search.wit").write_text(WIT)
    (folder / "search/witbox.toml").write_text(
        '[package]\nname = "acme:search"\nversion = "1.0.0"\nkind = "interface"\n'
    )
    with other_home(folder / "home"):
        repository = make_index(folder / "corp")
        publish(build(folder / "search").read_bytes())
        publish(make_component("acme:hostile", description=HOSTILE, readme=README, license=HOSTILE))
        for version in ("1.0.0", "1.1.0", "1.2.0"):
            described = {"description": "Finds tickets", "readme": "Use it *wisely*."}
            wants = {"needs": {"http": ["tickets.example.com"]}, "dependencies": {"acme:search": "^1"}}
            exports = ["acme:search/query@1.0.0"]
            publish(make_component("acme:finder", version, exports=exports, **described, **wants))
        give_notice(*parse_release("acme:finder@1.0.0"), "revoke", HOSTILE, signing_key())
        give_notice(*parse_release("acme:finder@1.2.0"), "yank", "", signing_key())
        with index_server(repository) as url:
            yield repository, url, signing_key().principal


@pytest.fixture
def page(browser, site):
    """Scripts would run in it, as the server's content policy is off. Only escaping can stop them."""
    with browser.new_context(base_url=site[1], bypass_csp=True) as context:
        requested = []
        context.on("request", lambda request: requested.append(request.url))
        yield context.new_page()
    assert [url for url in requested if not url.startswith(site[1])] == []


def test_from_a_search_to_a_package_and_its_interface(page, site):
    page.goto("/")
    page.get_by_role("searchbox").fill("TICKETS")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**/?q=TICKETS")
    assert page.locator(".packages h3").all_inner_texts() == ["acme:finder"]

    page.get_by_role("link", name="acme:finder").click()
    assert page.inner_text("#readme em") == "wisely"
    assert page.inner_text(".title .version") == "1.1.0"
    assert page.inner_text(".signature") == "answer() -> u32"
    assert "tickets.example.com" in page.inner_text("#needs")
    assert str(site[2]) in page.inner_text("#signer")
    assert page.locator("#versions a").all_inner_texts() == ["1.2.0", "1.1.0", "1.0.0"]
    assert page.locator("#versions .tag").all_inner_texts() == ["yanked", "revoked"]

    page.get_by_role("link", name="acme:search/query@1.0.0").click()
    assert page.inner_text("#implementers h3") == "acme:finder"
    assert page.inner_text(".function strong") == "answer"


def test_the_commands_on_a_page_work(page, project, cli, impatient):
    page.goto("/packages/acme:hostile")
    install, setup = page.locator("#install code").all_text_contents()
    (project / "sandbox.toml").write_text("[sandbox]\nstandard = false\n")
    for line in (setup, install):
        assert cli(*shlex.split(line)[1:])[0] == 0
    assert fetch("acme:hostile").manifest.key in (project / "sandbox.lock").read_text()


@pytest.mark.parametrize(
    "path",
    [
        "/",
        f"/?q={HOSTILE}",
        "/packages/acme:hostile",
        "/packages/acme:finder@1.0.0",
        "/interfaces/acme:search",
    ],
)
def test_a_publishers_text_stays_text_and_fits_a_phone(page, path):
    page.set_viewport_size({"width": 360, "height": 640})
    response = page.goto(path)
    assert HOSTILE in page.inner_text("main")
    assert page.locator("script, main img, [onerror], [href^=javascript]").count() == 0
    assert page.locator("h1").count() == 1
    assert page.locator("h2", has_text="Needs").count() <= 1
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_a_withdrawn_release_has_no_install_line(page):
    for version, notice in (("1.0.0", "Revoked."), ("1.2.0", "Yanked.")):
        page.goto(f"/packages/acme:finder@{version}")
        assert page.inner_text(".notice b") == notice
        assert page.locator("#install").count() == 0


def test_results_come_in_pages(page, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 2)
    page.goto("/?q=acme")
    page.get_by_role("link", name="Next").click()
    page.wait_for_url("**page=2")
    assert page.locator(".packages h3").all_inner_texts() == ["acme:search"]


def test_a_wrong_name_gets_the_near_ones(page):
    assert page.goto("/packages/acme:findr").status == 404
    assert "Did you mean acme:finder" in page.inner_text("main")


def test_a_private_index_takes_a_token_as_the_password(browser, site):
    login = {"username": "anyone", "password": Tokens(site[0]).issue([])[0]}
    with (
        index_server(site[0], private=True) as url,
        browser.new_context(http_credentials=login) as context,
    ):
        page = context.new_page()
        page.goto(f"{url}/packages/acme:finder")
        assert "--token-env" in page.text_content("#install details")
