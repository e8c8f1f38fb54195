import zipfile

import pytest
from packaging.metadata import Metadata
from packaging.utils import parse_wheel_filename

from witbox_registry import native
from witbox_registry.errors import WitboxError
from witbox_registry.native.packing import write_wheel
from witbox_registry.native.recipe import read_recipe
from witbox_registry.native.sources import Source

HEAD = 'format = 1\nname = "my-lib"\nversion = "1.0"\nlicense = "MIT"\n'
HASH = "ab" * 32


def recipe(folder, text="", head=HEAD):
    folder.mkdir(exist_ok=True)
    (folder / "recipe.toml").write_text(head + text)
    return read_recipe(folder)


@pytest.mark.parametrize("shipped", native.recipes().values(), ids=str)
def test_a_shipped_recipe_makes_valid_metadata_and_can_be_built_on_a_closed_network(shipped, tmp_path):
    for pattern in shipped.license_files:
        (path := tmp_path / pattern.replace("*", "x")).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    write_wheel(wheel := tmp_path / shipped.wheel_name, shipped, {}, tmp_path)
    metadata = Metadata.from_email(zipfile.ZipFile(wheel).read(f"{shipped.stem}.dist-info/METADATA"))
    assert parse_wheel_filename(wheel.name)[:2] == (metadata.name, metadata.version)
    assert len(metadata.requires_dist or ()) == len(shipped.requires)
    for source in shipped.sources.values():
        assert not isinstance(source, Source) or source.pypi or source.debian


def test_the_digest_follows_the_inputs_and_not_the_wording(tmp_path):
    recipe(tmp_path / "base")
    body = '[sources.base]\nrecipe = "base"\n[modules.a]\nsources = ["recipe/a.c"]\n'
    folder = tmp_path / "lib"
    first = recipe(folder, body).digest
    (folder / ".a.c.swp").write_text("an editor's")
    assert recipe(folder, f"# A comment\r\nseconds = 99\r\n{body}", head="\ufeff" + HEAD).digest == first

    digests = [first, recipe(folder, body + 'flags = ["-O1"]').digest]
    for content in ("int a;", "int b;"):
        (folder / "a.c").write_text(content)
        digests.append(recipe(folder, body).digest)
    recipe(tmp_path / "base", "exceptions = true")
    digests.append(recipe(folder, body).digest)
    assert len(set(digests)) == len(digests)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("require = []", "Did you mean requires"),
        ('[sources.a]\nurl = "https://example.com/a.tgz"', "'sha256' is missing"),
        (f'[sources.a]\nsha256 = "{HASH}"', "either url or pypi"),
        (f'[sources.a]\npypi = "a>=1"\nsha256 = "{HASH}"', "does not name one release"),
        ('[sources.a]\npypi = "a==1"\nsha256 = "abc"', "not a SHA-256 hash"),
        (f'[sources.build]\npypi = "a==1"\nsha256 = "{HASH}"', "can't name a source"),
        ('[sources.a]\nrecipe = "lib"', "built from itself"),
        ('[sources.a]\nrecipe = "libs"', "Did you mean lib"),
        ('[modules.a]\nsources = ["../a.c"]', "not a path inside"),
        ('[files]\n"/a.py" = "recipe/a.py"', "not a path inside"),
        ('[static."a.a"]\nsources = []\nexports = []', "unknown key 'exports'"),
        ('[[edits]]\nfile = "a"\npattern = "("\nnew = ""', "not a regular expression"),
        ('[meson]\nsource = "a"\n[modules.a]\nsources = []', "Keep one kind"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, text, message):
    with pytest.raises(WitboxError, match=rf"recipe\.toml: .*{message}"):
        recipe(tmp_path / "lib", text)


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(WitboxError, match="Upgrade witbox"):
        recipe(tmp_path, head="format = 2\nnew = 1")


def test_an_edit_replaces_text_or_a_pattern_and_must_match(tmp_path):
    text = r"""
        [[edits]]
        file = "*.c"
        old = "f(*)"
        new = 'puts("\n")'
        [[edits]]
        file = "a.c"
        pattern = '^(g\(\w+)\)'
        new = '\1, unused)'
    """
    plain, pattern = recipe(tmp_path, text).edits
    (tmp_path / "a.c").write_text("f(*) f(*) g(x)\ng(y)\n")
    plain.apply(tmp_path)
    pattern.apply(tmp_path)
    assert (tmp_path / "a.c").read_text() == 'puts("\\n") puts("\\n") g(x)\ng(y, unused)\n'
    with pytest.raises(WitboxError, match=r"edits\[0\]: this matches nothing in \*\.c"):
        plain.apply(tmp_path)
