"""The server's web pages, in headless Chromium."""

import shlex

import pytest
from playwright.sync_api import sync_playwright

from support.components import make_component, publish
from support.index_server import index_server
from support.indexes import fetch, make_index, other_home
from support.sigstore_double import REPOSITORY, workflow_token
from witbox_index.publisher import give_notice
from witbox_index.server import pages
from witbox_index.tokens import Tokens
from witbox_registry.build import build
from witbox_registry.names import parse_release
from witbox_registry.signing.keyless import KeylessSigner
from witbox_registry.signing.keys import PrivateKey, signing_key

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


SHOP = """package acme:shop@VERSION;
interface till {
    record line {
        /// How many.
        count: u32,
    }
    resource basket {
        constructor(first: line);
        /// Puts more in.
        add: func(more: line) -> u32;
    }
    only-in-MAJOR: func();
}
"""


@pytest.fixture(scope="module")
def shop(browser, tmp_path_factory):
    """A page on an index with two namespaces, and two majors of an interface."""
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop/wit").mkdir(parents=True)
    with other_home(folder / "home"):
        repository = make_index(folder / "corp", namespaces=("acme", "demo"))
        for major in (1, 2):
            version = f"{major}.0.0"
            (folder / "shop/wit/x.wit").write_text(
                SHOP.replace("VERSION", version).replace("MAJOR", f"v{major}")
            )
            (folder / "shop/witbox.toml").write_text(
                f'[package]\nname = "acme:shop"\nversion = "{version}"\nkind = "interface"\n'
            )
            publish(build(folder / "shop").read_bytes())
            publish(make_component(f"acme:till{major}", exports=[f"acme:shop/till@{version}"]))
            publish(make_component("demo:files", version, needs={"http": [f"v{major}.example.com"]}))
        publish(make_component("acme:middle", dependencies={"demo:files": "^1"}))
        publish(make_component("acme:top", dependencies={"acme:middle": "^1"}, readme="Trust me."))
        publish(make_component("acme:gone"))
        publish(make_component("acme:stale", dependencies={"acme:gone": "^1", "far:away": "^1"}))
        give_notice(*parse_release("acme:gone@1.0.0"), "revoke", "It leaks", signing_key())
        tables = {"packages": {"demo:files": "^1"}, "grants": {"std:curl": {"http": ["*"]}}}
        publish(make_component("acme:box", kind="sandbox", sandbox=tables, dependencies=tables["packages"]))
        publish(make_component("acme:crate", kind="sandbox", sandbox={"sandbox": {"extends": "acme:box@^1"}}))
        with index_server(repository) as url, browser.new_context(base_url=url) as context:
            yield context.new_page()


def test_needs_are_all_that_an_install_would_ask_for(shop):
    shop.goto("/packages/acme:top")
    needs = shop.inner_text("#needs")
    assert "v1.example.com" in needs
    assert "v2.example.com" not in needs and "Nothing" not in needs
    shop.goto("/packages/acme:stale")
    assert "Whatever far:away needs" in shop.inner_text("#needs")
    shop.goto("/packages/acme:box")
    assert '[grants."std:curl"]\nhttp = ["*"]' in shop.inner_text("#sandbox")
    shop.goto("/packages/acme:crate")
    needs = shop.inner_text("#needs")
    assert "v1.example.com" in needs and "acme:box grants std:curl" in needs


def test_links_keep_to_their_major(shop):
    shop.goto("/packages/acme:middle")
    shop.locator("#dependencies a").click()
    assert shop.inner_text(".title .version") == "1.0.0"
    for path in ("/interfaces/acme:shop/till@1", "/packages/acme:shop@1.0.0"):
        shop.goto(path)
        assert shop.locator("#implementers h3").all_inner_texts() == ["acme:till1"]
        assert shop.locator(".signature").all_inner_texts() == ["only-in-v1()"]


def test_resources_and_fields_are_shown_as_in_wit(shop):
    shop.goto("/packages/acme:shop")
    written = [line.strip() for line in SHOP.splitlines()[2:11]]
    assert [line.strip() for line in shop.inner_text(".types").splitlines()] == written


def test_the_lines_work_across_namespaces(shop, project, cli, impatient):
    shop.goto("/packages/acme:top")
    install, setup = shop.locator("#install code").all_inner_texts()
    (project / "sandbox.toml").write_text("[sandbox]\nstandard = false\n")
    assert cli(*shlex.split(setup.replace(" --namespace demo", ""))[1:])[0] == 0
    refusal = cli(*shlex.split(install)[1:], "--yes")[2]
    assert "--namespace demo" in refusal and "another range" not in refusal
    assert cli(*shlex.split(setup)[1:])[0] == 0
    assert cli(*shlex.split(install)[1:], "--yes")[0] == 0
    shop.goto("/packages/demo:files")
    assert cli(*shlex.split(shop.inner_text("#install details code"))[1:])[0] == 0


def test_what_is_revoked_is_marked_and_can_be_found(shop):
    shop.goto("/packages/acme:stale")
    assert shop.locator("#dependencies .tag").all_inner_texts() == ["revoked"]
    shop.goto("/?q=acme:gone")
    assert shop.inner_text(".packages .danger") == "yanked or revoked"
    shop.goto("/packages/acme:gon")
    shop.get_by_role("link", name="acme:gone").click()
    assert shop.inner_text(".notice b") == "Revoked."


def test_on_a_phone_needs_and_signer_come_before_the_readme(shop):
    shop.set_viewport_size({"width": 360, "height": 640})
    shop.goto("/packages/acme:top")
    tops = [shop.locator(part).bounding_box()["y"] for part in ("#needs", "#signer", "#readme")]
    assert tops == sorted(tops)


def test_a_reviewer_follows_keyless_releases_in_a_bucket(
    browser, bucket, sigstore, project, cli, tmp_path, monkeypatch
):
    repository = make_index(f"{bucket.location}/index", namespaces=("acme", "demo"))
    for version in ("1.0.0", "2.0.0"):
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", workflow_token(f"refs/tags/v{version}"))
        publish(
            make_component("demo:files", version, needs={"http": [f"v{version[0]}.example.com"]}),
            key=KeylessSigner(),
        )
    described = {
        "repository": REPOSITORY,
        "settings": {"URL": {"default": "https://tickets.example.com", "description": HOSTILE}},
        "libraries": [
            {"name": "idna", "version": "3.7", "digest": f"sha256:{'0' * 64}", "license": "BSD-3-Clause"}
        ],
    }
    publish(make_component("acme:top", dependencies={"demo:files": "^1"}, **described), key=KeylessSigner())
    give_notice(*parse_release("demo:files@2.0.0"), "yank", "It is slow", KeylessSigner())
    repository.reset_owners("demo", [PrivateKey.generate().principal], "The team moved")

    with index_server(repository) as url, browser.new_context(base_url=url) as context:
        page = context.new_page()
        page.goto("/?q=top")
        page.get_by_role("link", name="acme:top").click()
        assert f".ci/release.yml of {REPOSITORY} at refs/tags/*" in page.inner_text("#signer .verified")
        assert page.locator(".reset").count() == 0
        assert "v1.example.com" in page.inner_text("#needs")
        assert page.get_attribute("#repository a", "href") == REPOSITORY
        assert page.inner_text("#libraries li").split() == ["idna", "3.7", "BSD-3-Clause"]
        assert page.inner_text("#settings pre") == f'URL = "https://tickets.example.com": {HOSTILE}'

        install, setup = page.locator("#install code").all_inner_texts()
        (project / "sandbox.toml").write_text("[sandbox]\nstandard = false\n")
        with other_home(tmp_path / "laptop"):
            assert cli(*shlex.split(setup)[1:])[0] == 0
            assert "demo:files@1.0.0" in cli(*shlex.split(install)[1:], "--yes")[1]

        page.locator("#dependencies a").click()
        assert page.inner_text(".title .version") == "1.0.0"
        assert "The team moved" in page.inner_text("#signer .reset")
        page.locator("#versions").get_by_role("link", name="2.0.0").click()
        assert "It is slow" in page.locator(".notice").first.inner_text()
