"""TOML and JSON as people really save and paste them."""

import pytest

from witbox import WitboxError
from witbox._values.functions import signature_of
from witbox_registry.document import read_toml

CLEAN = '# Café\n[packages]\n"acme:hello" = "^1"\n'


def greet(name: str): ...


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_make_no_difference(tmp_path, encoding, line_end):
    (tmp_path / "sandbox.toml").write_text(CLEAN, encoding, newline=line_end)
    assert read_toml(tmp_path / "sandbox.toml").value == {"packages": {"acme:hello": "^1"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```toml\n{CLEAN}```\n", "Remove the ``` lines"),
        (CLEAN.replace("= ", "=\u00a0"), "invisible character U+00A0"),
        (CLEAN.replace('"^1"', "\u201c^1\u201d"), "curly quote"),
        (CLEAN.replace('"acme:hello"', "acme:hello"), "needs quotes"),
        ("[grants.acme:hello]\r\n", "needs quotes"),
        ('path = "data\\logs"\n', "each backslash twice"),
    ],
)
def test_a_mistake_in_toml_is_named(tmp_path, text, cause):
    (tmp_path / "sandbox.toml").write_text(text, "utf-8")
    with pytest.raises(WitboxError, match="at line") as refusal:
        read_toml(tmp_path / "sandbox.toml")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{'name': 'Ada'}", "double quotes"),
        ('{"name": "Ada",\n}', "comma"),
        ('// Who\n{"name": "Ada"}', "no comments"),
        ('```json\n{"name": "Ada"}\n```', "Remove the ``` lines"),
        ('{"name":\u00a0"Ada"}', "invisible character"),
    ],
)
def test_a_mistake_in_json_is_named(text, cause):
    with pytest.raises(WitboxError, match=cause):
        signature_of("greet", greet).parse_json(text)


def test_arguments_keep_their_accents_in_an_ascii_locale():
    as_python_reads_it = '{"name": "Zoë"}'.encode().decode("ascii", "surrogateescape")
    assert signature_of("greet", greet).parse_json(as_python_reads_it) == {"name": "Zoë"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a." * 20000 + "a=1", "line 1 has a key of over 32 parts"),
        ("x = 1\n[" + "\"a\" . 'b'." * 5000 + "c]", "line 2 has a key of over 32 parts"),
        ("x = {" + "a." * 20000 + "a=1}", "key of over 32 parts"),
        ("[commands]\n" + "".join(f'c{n} = "a:b"\n' for n in range(100_000)), "over 100,000 keys and values"),
        ("x = [" + "[]," * 200_000 + "]", "over 100,000 keys and values"),
        ('x = "' + '\\"' * 500_000, "not valid TOML"),
    ],
    ids=["dotted key", "header", "inline table", "entries", "lists", "open string"],
)
def test_toml_that_would_blow_up_is_refused(tmp_path, text, cause):
    (tmp_path / "sandbox.toml").write_text(text)
    with pytest.raises(WitboxError, match=cause):
        read_toml(tmp_path / "sandbox.toml")


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_dots_in_strings_and_comments_are_not_keys(tmp_path, quote):
    dots = "a." * 100
    (tmp_path / "sandbox.toml").write_text(f"# {dots}\nx = {quote}{dots}{quote}\ny = [{'1.5, ' * 100}]")
    assert read_toml(tmp_path / "sandbox.toml").value == {"x": dots, "y": [1.5] * 100}


def test_an_install_clears_the_drafts_that_a_killed_one_left(project, cli):
    (project / "sandbox.toml").write_text("[sandbox]\nstandard = false\n")
    for name in (".sandbox.toml.0123456789ab.tmp", ".sandbox.lock.0123456789ab.tmp", ".notes.tmp"):
        (project / name).touch()
    assert cli("install")[0] == 0
    assert sorted(path.name for path in project.iterdir()) == [".notes.tmp", "sandbox.lock", "sandbox.toml"]
