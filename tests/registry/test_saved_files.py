"""TOML and JSON as people really save and paste them."""

import pytest

from witbox import WitboxError
from witbox._values import Signature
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
        Signature.from_callable("greet", greet).parse_json(text)


def test_arguments_keep_their_accents_in_an_ascii_locale():
    as_python_reads_it = '{"name": "Zoë"}'.encode().decode("ascii", "surrogateescape")
    assert Signature.from_callable("greet", greet).parse_json(as_python_reads_it) == {"name": "Zoë"}
