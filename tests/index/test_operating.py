import json
import re
import shutil
from datetime import timedelta

import pytest

from support.components import make_component, publish
from support.indexes import fetch, files_in, other_home, releases
from support.static_server import static_server
from witbox_index import draft, roots, tokens
from witbox_index.repository import Repository
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.records import TIMESTAMP
from witbox_registry.indexes.settings import IndexSettings, index_for, parse_location, with_credentials
from witbox_registry.opening import open_index
from witbox_registry.releases import Pins


def test_an_index_from_init_to_install(project, cli, tmp_path, impatient):
    status, out, _ = cli("index", "init", "my index")
    (root,) = re.findall(r"sha256:[0-9a-f]{64}", out)
    assert status == 0
    assert cli("index", "add", "corp", "my index", "--namespace", "acme")[0] == 0
    publish(make_component())
    assert not any(b"PRIVATE" in data for data in files_in(project).values())
    assert "already an index" in cli("index", "init", "my index")[2]

    with static_server(project / "my index") as server, other_home(tmp_path / "laptop"):
        add = ("index", "add", "corp", f"{server.url}/", "--namespace", "acme")
        assert f"says that its root is {root}" in cli(*add)[2]
        assert "It is another index" in cli(*add, "--root", f"sha256:{'0' * 64}")[2]
        assert index_for("acme").name == "local"
        assert cli(*add, "--root", root)[0] == 0
        assert fetch().read() == make_component()

        assert cli("index", "add", "corp", server.url, "--namespace", "more")[0] == 0
        listed = json.loads(cli("index", "list", "--json")[1])[1]
        assert (listed["root"], listed["namespaces"]) == (root, ["acme", "more"])
        assert cli("index", "remove", "corp")[0] == 0
        assert index_for("acme").name == "local"


def test_init_spares_a_folder_in_use_and_the_keys(project, cli, tmp_path, monkeypatch):
    (project / "notes.txt").write_text("mine")
    assert "not empty" in cli("index", "init", ".")[2]
    assert "not a folder" in cli("index", "init", "notes.txt")[2]
    monkeypatch.setenv("WITBOX_INDEX_KEYS", str(project / "site" / "keys"))
    assert "would be served" in cli("index", "init", "site")[2]
    assert [path.name for path in project.iterdir()] == ["notes.txt"]
    assert cli("index", "init", "other", "--expires", "-1")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("local", "../corp"), "built in"),
        (("Corp", "../corp"), "not an index name"),
        (("new", "../corp", "--namespace", "std"), "reserved"),
        (("new", "../corp", "--namespace", "acme"), "already bound"),
        (("new", "../corp", "--namespace", "Acme"), "Did you mean acme?"),
        (("new", "../corp", "--root", "abc"), "not a digest"),
        (("new", "../corp", "--token-env", "hunter-2"), "not the token"),
        (("new", "nowhere"), "no index at"),
        (("corp", "../second"), "another root"),
    ],
)
def test_a_bad_index_is_not_added(corp, cli, home, tmp_path, arguments, message):
    Repository.create(str(tmp_path / "second"), bin_bits=1)
    before = (home / "indexes.toml").read_bytes()
    status, _, err = cli("index", "add", *arguments)
    assert status == 1
    assert message in err
    assert "hunter" not in err
    assert (home / "indexes.toml").read_bytes() == before


@pytest.mark.parametrize(
    "url",
    [
        "http://tools.example.test",
        "https://me:hunter@example.test",
        "ftp://example.test",
        "https://",
        "https://a:b",
    ],
)
def test_an_unsafe_url_is_not_a_location(url):
    with pytest.raises(WitboxError) as refusal:
        parse_location(url)
    assert "hunter" not in str(refusal.value)


def test_a_token_goes_only_to_the_location_that_the_user_gave_it_for(corp, cli):
    cli("index", "add", "corp", corp.location, "--token-env", "CORP_TOKEN")
    assert with_credentials(IndexSettings("renamed", corp.location)).token_env == "CORP_TOKEN"
    assert with_credentials(IndexSettings("corp", "/elsewhere", corp.root, (), "HOME")).token_env is None


def test_publishing_to_a_folder_needs_its_keys(corp, home, cli, tmp_path, monkeypatch):
    with other_home(tmp_path / "colleague"):
        cli("index", "add", "corp", corp.location, "--namespace", "acme")
        with pytest.raises(WitboxError, match="WITBOX_INDEX_KEYS"):
            publish(make_component())
        assert "not on this machine" in cli("index", "token", corp.location, "--namespace", "acme")[2]
        monkeypatch.setenv("WITBOX_INDEX_KEYS", str(home / "index-keys"))
        publish(make_component())
    assert len(releases()) == 1


def test_after_a_rotation_the_old_keys_are_worthless(corp, cli, tmp_path):
    publish(make_component())
    fetch()
    stolen = shutil.copytree(tmp_path / "corp", tmp_path / "stolen")
    stolen_keys = shutil.copytree(corp.keyring.folder.parent, tmp_path / "stolen-keys")
    assert cli("index", "rotate", corp.location)[0] == 0
    assert fetch().read() == make_component()

    for _ in range(5):
        Repository(str(stolen), keyrings=stolen_keys).refresh()
    shutil.copy(stolen / TIMESTAMP, tmp_path / "corp" / TIMESTAMP)
    with pytest.raises(WitboxError, match="tampered"):
        releases()


def test_an_index_restored_from_a_backup_is_accepted_after_a_rotation(corp, tmp_path):
    publish(make_component())
    backup = shutil.copytree(tmp_path / "corp", tmp_path / "backup")
    for minor in (1, 2, 3):
        publish(make_component(version=f"1.{minor}.0"))
    with open_index(index_for("acme")) as client:
        pins = Pins(client.snapshot)
    shutil.rmtree(tmp_path / "corp")
    backup.rename(tmp_path / "corp")
    with pytest.raises(WitboxError, match="rolled back"):
        releases()
    with pytest.raises(WitboxError, match=r"rolled back.*witbox index rotate"):
        corp.refresh()
    corp.rotate()
    assert len(releases(pins=pins)) == 1


def test_the_root_key_can_be_kept_offline(corp, cli):
    (root_key,) = corp.keyring.folder.glob("root-*.pem")
    root_key.unlink()
    publish(make_component())
    assert cli("index", "refresh", corp.location)[0] == 0
    assert "root key is not on this machine" in cli("index", "rotate", corp.location)[2]
    assert len(releases()) == 1


def test_old_metadata_does_not_pile_up(corp, tmp_path, monkeypatch):
    monkeypatch.setattr(draft, "KEPT_VERSIONS", 2)
    for minor in range(5):
        publish(make_component(version=f"1.{minor}.0"))
    kept = sorted(file.name for file in (tmp_path / "corp/metadata").glob("*.snapshot.json"))
    assert kept == ["5.snapshot.json", "6.snapshot.json"]
    assert len(releases()) == 5


def test_tokens_are_scoped_hashed_revocable_and_expire(corp, cli, home, monkeypatch):
    def issue(*flags):
        return cli("index", "token", corp.location, *flags)[1].strip()

    upload, reader = issue("--namespace", "acme"), issue("--read-only", "--expires", "1")
    known = tokens.Tokens(corp)
    assert (known.check(upload).namespaces, known.check(reader).namespaces) == (("acme",), ())
    assert known.check(upload[:-1]) is None
    assert not any(upload.encode() in data for data in files_in(home).values())
    assert len(json.loads(issue("--list", "--json"))) == 2

    issue("--revoke", known.check(upload).id)
    monkeypatch.setattr(tokens, "now", lambda: roots.now() + timedelta(days=1, seconds=1))
    assert (known.check(upload), known.check(reader)) == (None, None)
