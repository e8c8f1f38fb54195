import json
import shutil

import pytest

from support.components import make_component, publish
from witbox_index.bundle import write_standard_index
from witbox_registry.indexes.settings import standard_folder


@pytest.fixture
def stocked(corp):
    publish(make_component("acme:grep", description="Find lines", exports=["acme:search/query@1.2.0"]))
    publish(
        make_component(
            "acme:finder", description="Like GREP, for tickets", exports=["acme:search/query@10.0.0"]
        )
    )
    for version in ("1.0.0", "1.1.0", "2.0.0-beta.1"):
        publish(make_component(version=version, exports=["greet"], needs={"files": "read"}, readme="# Hello"))


def found(cli, *arguments):
    status, out, _ = cli("search", "--index", "corp", "--json", *arguments)
    assert status == 0
    return [f"{hit['name']}@{hit['version']}" for hit in json.loads(out)]


def test_search_by_words(stocked, cli):
    assert found(cli, "Grep") == ["acme:grep@1.0.0", "acme:finder@1.0.0"]
    assert found(cli, "grep", "tickets") == found(cli, "tickets grep") == ["acme:finder@1.0.0"]
    assert found(cli, "greet") == ["acme:hello@1.1.0"]
    assert found(cli, "nothing") == []
    assert len(found(cli)) == 3


def test_search_by_interface(stocked, cli):
    both = ["acme:finder@1.0.0", "acme:grep@1.0.0"]
    assert found(cli, "--exports", "acme:search/query") == found(cli, "--exports", "acme:search") == both
    assert found(cli, "--exports", "acme:search/query@1") == ["acme:grep@1.0.0"]
    assert found(cli, "--exports", "acme:search/que") == []


def test_search_covers_every_index_and_reports_one_that_fails(stocked, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("witbox_registry.home.BUNDLED", tmp_path / "bundled")
    write_standard_index(standard_folder(), [make_component("std:coreutils", commands=["cat", "grep"])])
    publish(make_component("acme:grep", "9.0.0"), index="local")
    hits = [
        (hit["name"], hit["index"], hit["bound"]) for hit in json.loads(cli("search", "grep", "--json")[1])
    ]
    assert hits[0] == ("acme:grep", "corp", True)
    assert hits[-1] == ("acme:grep", "local", False)
    assert ("std:coreutils", "standard", True) in hits

    shutil.rmtree(tmp_path / "corp")
    status, out, err = cli("search", "grep")
    assert status == 1
    assert "local (not bound)" in out
    assert "no index at" in err


def test_info(stocked, cli):
    cli("yank", "acme:hello@1.1.0")
    out = cli("info", "acme:hello@1.1.0")[1]
    assert out.startswith("acme:hello@1.1.0 (tool)")
    for part in ("2.0.0-beta.1, 1.1.0 (yanked), 1.0.0", "read the sandbox's files", "greet: func() -> u32"):
        assert part in out

    facts = json.loads(cli("info", "acme:hello@^1", "--json")[1])
    assert (facts["version"], facts["readme"], facts["needs"]) == ("1.0.0", "# Hello", {"files": "read"})
    assert facts["signer"].removeprefix("key ") in cli("key", "list")[1]
    assert "Did you mean acme:hello?" in cli("info", "acme:helo")[2]
    assert "The index has 2.0.0-beta.1" in cli("info", "acme:hello@3")[2]


def test_a_publishers_text_cannot_drive_the_terminal(corp, cli):
    publish(make_component(description="\x1b[2Jclear\nsigned by: someone"))
    for out in (cli("search", "--index", "corp")[1], cli("info", "acme:hello")[1]):
        assert "\\x1b[2Jclear signed by" in out
