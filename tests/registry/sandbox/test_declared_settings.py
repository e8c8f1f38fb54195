"""[settings] and [env] in witbox.toml and sandbox.toml, and in the sandboxes that a file extends."""

from pathlib import Path

import pytest

from witbox_registry.errors import WitboxError
from witbox_registry.manifest import read_package_file
from witbox_registry.names import Name
from witbox_registry.settings import Setting

DECLARED = {"URL": {"default": "https://example.com"}, "TEAM": {}}


def manifest_with(settings):
    Path("witbox.toml").write_text(
        f'[package]\nname = "acme:issues"\nversion = "1.0.0"\n[settings]\n{settings}'
    )
    return read_package_file(Path()).manifest


def test_a_manifest_has_the_newer_format_only_if_it_has_settings(project):
    manifest = manifest_with('A = "short"\nB = { default = "", description = "Empty" }\nC = {}')
    assert manifest.settings == {"A": Setting("short"), "B": Setting("", "Empty"), "C": Setting()}
    assert (manifest.to_json()["format"], manifest_with("").to_json()["format"]) == (2, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('URL = { defualt = "x" }', "settings.URL: unknown key 'defualt'. Did you mean default?"),
        ("SIZE = { default = 50 }", "settings.SIZE.default: the value must be text. Put it in quotes"),
        ('URL = ["x"]', "settings.URL: expected a string, but found a list"),
        ('"THE URL" = "x"', "'THE URL' cannot name a setting"),
        ("\n".join(f'S{number} = ""' for number in range(1001)), "at most 1,000 settings"),
    ],
    ids=["key", "number", "list", "name", "count"],
)
def test_a_mistake_in_witbox_toml_is_named(project, settings, message):
    with pytest.raises(WitboxError) as caught:
        manifest_with(settings)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ('[settings]\nURL = "x"', "settings.URL: settings go in a table for their package"),
        ('[settings."acme:issues"]\nURL = true', "URL: the value must be text"),
        ("[env]\nDEBUG = 1", "env.DEBUG: the value must be text. Put it in quotes"),
        ('[env]\n"A=B" = "x"', "'A=B' cannot name a variable"),
        ('[env]\nA = "\\u0000"', "env.A: the value must be text, with no NUL"),
    ],
)
def test_a_mistake_in_sandbox_toml_is_named(bench, tables, message):
    bench.append(tables)
    assert message in bench.refused("install")


def test_an_unknown_setting_stops_the_sandbox_and_goes_with_its_package(bench):
    bench.publish("acme:issues", settings=DECLARED)
    bench.append('[settings."acme:issues"]\nULR = "x"')
    assert "won't load yet. acme:issues has no setting ULR." in bench.ok("install", "acme:issues")
    with pytest.raises(WitboxError, match="acme:issues has no setting ULR"):
        bench.plan()
    bench.ok("remove", "acme:issues")
    assert bench.plan().settings == {}


def test_a_file_overrides_the_sandbox_that_it_extends_an_entry_at_a_time(bench):
    bench.publish("acme:issues", settings=DECLARED)
    bench.ok("new", "acme:box", "--kind", "sandbox")
    Path("box/sandbox.toml").write_text(
        '[packages]\n"acme:issues" = "^1"\n'
        '[settings."acme:issues"]\nURL = "base"\nTEAM = "base"\n[env]\nA = "base"\nB = "base"\n'
    )
    bench.ok("publish", "box")
    bench.ok("install", "acme:box")
    bench.append('[settings."acme:issues"]\nTEAM = "own"\n[env]\nB = "own"')
    assert bench.plan().settings == {Name.parse("acme:issues"): {"URL": "base", "TEAM": "own"}}
    assert bench.plan().env == {"A": "base", "B": "own"}
