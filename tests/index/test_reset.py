"""An index's operator gives a namespace new owners."""

from dataclasses import replace
from pathlib import Path

import pytest

from support.components import make_component, publish
from support.indexes import fetch, files_in
from witbox_index.submission import Refused, Submission
from witbox_registry.errors import Tampered
from witbox_registry.indexes import records
from witbox_registry.indexes.settings import index_for
from witbox_registry.opening import open_index
from witbox_registry.signing.keys import new_key, signing_key


@pytest.fixture
def heir(corp):
    """A key named `heir`, and a namespace that the default key owns."""
    publish(make_component())
    return signing_key(new_key("heir"))


@pytest.fixture
def reset(cli, corp):
    return lambda *more: cli("owner", "reset", "acme", "--index-dir", corp.location, "--key", "heir", *more)


def current_owners():
    with open_index(index_for("acme")) as client:
        return client.owners("acme")


def test_the_new_owner_takes_over_and_all_else_stays(corp, heir, reset, cli):
    ci = signing_key(new_key("ci"))
    cli("owner", "add", "acme", "--key", "ci")

    assert reset("--reason", "A laptop\nwas lost")[0] == 0

    corp.rotate()  # A reset stays good after the key that signed it is replaced.
    assert current_owners().members == {heir.principal: "owner", ci.principal: "publisher"}
    assert fetch().read() == make_component()
    assert "revoked" in cli("yank", "acme:hello@1.0.0")[2]
    publish(make_component(version="1.0.1"), key=heir)
    assert "already the owners" in reset()[2]

    assert cli("owner", "revoke", "acme", signing_key().principal.id, "--sign-with", "heir")[0] == 0
    assert "revoked its signer" in cli("info", "acme:hello@1.0.0")[1]
    assert "The reason given: A laptop was lost." in cli("owner", "list", "acme")[1]


def test_a_lock_refuses_a_reset_until_its_user_agrees(heir, reset, cli):
    Path("sandbox.toml").write_text("[sandbox]\nstandard = false\n")
    assert cli("install", "acme:hello", "--yes")[0] == 0
    lock = Path("sandbox.lock").read_text()
    reset()
    publish(make_component(version="1.0.1"), key=heir)

    for command in ("update", "verify", "install --yes", "install --locked --yes"):
        status, _, err = cli(*command.split())
        assert status == 1
        assert f"{heir.principal} (owner)" in err and "witbox update --yes" in err
    assert Path("sandbox.lock").read_text() == lock

    status, out, err = cli("update", "--yes")
    assert status == 0
    assert "operator gave acme new owners" in err and "to 1.0.1" in out
    assert cli("install", "--locked")[0] == cli("verify")[0] == 0


def test_a_reset_takes_the_root_key(corp, heir, reset):
    next(corp.keyring.folder.glob("root-*.pem")).unlink()
    before = files_in(corp.location)
    assert "root key is not on this machine" in reset()[2]

    statement = current_owners().reset_to([heir.principal], {}, "2030-01-01T00:00:00Z", "").encode()
    with pytest.raises(Refused, match="not by the index's root key"):
        corp.submit(Submission(heir.sign(statement)))
    assert files_in(corp.location) == before

    def write_with_the_online_key(draft):
        target = records.owners_target("acme")
        lists = [*records.decode_owner_lists("acme", draft.read(target)), heir.sign(statement)]
        draft.write(target, records.encode_owner_lists(lists))

    corp.change(write_with_the_online_key)
    with pytest.raises(Tampered, match="not by the index's root key"):
        fetch()


def test_a_new_owner_cannot_erase_the_reset(corp, heir, reset):
    reset()
    erased = replace(current_owners().with_member(signing_key(new_key("x")).principal, "owner"), resets=())
    with pytest.raises(Refused, match="log of its resets"):
        corp.submit(Submission(heir.sign(erased.encode())))


def test_an_unowned_namespace_is_not_reset(corp, reset):
    new_key("heir")
    assert "Nobody owns acme" in reset()[2]
