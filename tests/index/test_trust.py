"""Who may sign for a namespace, and what happens when that changes."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from support.components import make_component, publish
from support.indexes import fetch, files_in, other_home, releases
from witbox_index.submission import Refused, Submission, sign_release
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import index_for
from witbox_registry.opening import open_index
from witbox_registry.releases import Pins
from witbox_registry.signing.keys import PrivateKey, new_key, signing_key
from witbox_registry.signing.statements import Notice
from witbox_registry.store import Store


@pytest.fixture
def second(corp):
    """Another key, named `second`, in a namespace that the default key owns."""
    publish(make_component())
    return signing_key(new_key("second"))


def current_owners():
    with open_index(index_for("acme")) as client:
        return client.owners("acme")


def roles(cli):
    return {row["id"]: row["role"] for row in json.loads(cli("owner", "list", "acme", "--json")[1])}


def test_a_stranger_is_refused_by_the_index_itself(corp, second, tmp_path):
    component, owners, release = make_component(version="1.0.1"), current_owners(), releases()[0]
    notice = Notice(release.name, release.version, release.digest, "revoke", "spite", 0)
    before = files_in(tmp_path / "corp")
    for submission in (
        sign_release(component, second),
        Submission(second.sign(notice.encode())),
        Submission(second.sign(owners.with_member(second.principal, "owner").encode())),
    ):
        with pytest.raises(Refused, match="belongs to others"):
            corp.submit(submission)
    with pytest.raises(Refused, match="does not follow"):
        corp.submit(Submission(sign_release(component, second).claim))
    assert files_in(tmp_path / "corp") == before


def test_a_signature_is_good_for_one_component_and_one_namespace(corp, second):
    signed = sign_release(make_component(version="1.0.1"), signing_key())
    with pytest.raises(Refused, match="differs in digest"):
        corp.submit(replace(signed, component=make_component(version="1.0.1", answer=7)))
    elsewhere = sign_release(make_component("other:hello"), signing_key())
    with pytest.raises(Refused, match="does not follow"):
        corp.submit(replace(elsewhere, claim=signed.claim))
    with pytest.raises(Refused, match="does not claim"):
        corp.submit(replace(elsewhere, claim=None))
    with pytest.raises(Refused, match="reserved"):
        corp.submit(sign_release(make_component("std:sh"), signing_key()))


def test_of_two_who_race_for_a_namespace_one_gets_it(corp):
    def attempt(number):
        try:
            return corp.submit(sign_release(make_component(f"acme:tool{number}"), PrivateKey.generate()))
        except Refused as refusal:
            return refusal

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(attempt, range(4))).count(None) == 1
    assert sum(len(releases(f"acme:tool{number}")) for number in range(4)) == 1


def test_a_publisher_publishes_and_only_an_owner_adds_members(corp, second, cli):
    Path("second.pub").write_text(cli("key", "export", "second")[1])
    assert cli("owner", "add", "acme", "--key", "second.pub")[0] == 0
    assert roles(cli) == {signing_key().principal.id: "owner", second.principal.id: "publisher"}
    publish(make_component(version="1.0.1"), key=second)
    assert fetch().manifest.key == "acme:hello@1.0.1"

    promotion = current_owners().with_member(second.principal, "owner")
    with pytest.raises(Refused, match="Only an owner"):
        corp.submit(Submission(second.sign(promotion.encode())))


def test_a_pin_follows_a_rotation(second, cli, tmp_path):
    first, pins = signing_key(), Pins(owners={"acme": current_owners().pin})
    assert cli("owner", "add", "acme", "--key", "second", "--role", "owner")[0] == 0
    assert cli("key", "default", "second")[0] == 0
    assert cli("owner", "revoke", "acme", first.principal.id[:16], "--keep-releases")[0] == 0
    publish(make_component(version="1.1.0"))
    with pytest.raises(WitboxError, match="have revoked"):
        publish(make_component(version="1.2.0"), key=first)

    index = index_for("acme")
    with other_home(tmp_path / "laptop"):
        for version in ("1.0.0", "1.1.0"):
            fetch(version=version, index=index, pins=pins).check()

    assert cli("owner", "revoke", "acme", first.principal.id)[0] == 0  # It was stolen after all.
    assert [bool(release.revoked) for release in releases()] == [False, True]


def test_revoking_a_key_revokes_what_it_signed(second, cli):
    cli("owner", "add", "acme", "--key", "second")
    publish(make_component(version="1.0.1"), key=second)
    installed = fetch()
    assert cli("owner", "revoke", "acme", second.principal.id)[0] == 0
    assert roles(cli)[second.principal.id] == "revoked"

    with pytest.raises(WitboxError, match="revoked its signer"):
        fetch(version="1.0.1")
    with pytest.raises(WitboxError, match="revoked its signer"):
        installed.check()
    fetch(version="1.0.0").check()
    assert "1.0.0" in cli("search", "hello", "--index", "corp")[1]
    assert "which is final" in cli("owner", "add", "acme", "--key", "second")[2]


def test_mistakes_about_members_are_explained(second, cli, home):
    assert "no owner" in cli("owner", "revoke", "acme", signing_key().principal.id)[2]
    assert "names no member" in cli("owner", "revoke", "acme", "0123456789")[2]
    assert "private key" in cli("owner", "add", "acme", "--key", home / "keys" / "second.pem")[2]
    assert "already has the role" in cli("owner", "add", "acme", "--key", "default", "--role", "owner")[2]
    assert "Nobody owns" in cli("owner", "list", "other")[2]
    assert cli("owner", "add", "acme", "--identity", "dev@example.test")[0] == 2
    assert current_owners().version == 1


def test_keys_work_as_people_save_them(second, cli, home):
    for source, name in (
        (cli("key", "export", "second")[1], "a.pub"),
        ((home / "keys/second.pem").read_text(), "a.key"),
    ):
        Path(name).write_bytes(("\n  " + source.replace("\n", " \r\n  ")).encode("utf-8-sig"))
    assert cli("owner", "add", "acme", "--key", "a.pub")[0] == 0
    assert signing_key("a.key").principal == second.principal


def test_a_key_can_come_through_a_pipe(second, home):
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb") as pipe:
            pipe.write((home / "keys/second.pem").read_bytes())
        assert signing_key(f"/dev/fd/{reader}").principal == second.principal


def test_a_key_is_never_overwritten(home, cli):
    exported = cli("key", "export")[1]
    assert cli("key", "new")[0] == 0
    assert "already a key" in cli("key", "new", "default")[2]
    assert cli("key", "export")[1] == exported
    listed = json.loads(cli("key", "list", "--json")[1])
    assert [(key["name"], key["default"]) for key in listed] == [("default", True), ("key-2", False)]


def test_a_yanked_release_still_installs_and_can_come_back(corp, second, cli):
    release = releases()[0]
    yank = Submission(
        signing_key().sign(Notice(release.name, release.version, release.digest, "yank", "", 0).encode())
    )
    corp.submit(yank)
    assert releases()[0].yanked
    fetch().check()
    assert cli("search", "hello", "--index", "corp")[1] == ""
    assert "already yanked" in cli("yank", "acme:hello@1.0.0")[2]

    assert cli("yank", "acme:hello@1.0.0", "--undo")[0] == 0
    with pytest.raises(Refused, match="has changed since"):
        corp.submit(yank)
    assert not releases()[0].yanked


def test_a_revoked_release_stops_loading_once_that_is_seen(second, cli, tmp_path):
    index = index_for("acme")
    with other_home(tmp_path / "laptop"):
        digest = fetch(index=index).digest
    assert cli("revoke", "acme:hello@1.0.0", "--reason", "leaks tokens")[0] == 0
    assert "which is final" in cli("yank", "acme:hello@1.0.0")[2]
    with pytest.raises(WitboxError, match="already published"):
        publish(make_component(answer=7))

    with other_home(tmp_path / "laptop"):
        Store().get(digest).check()
        with pytest.raises(WitboxError, match="revoked: leaks tokens"):
            fetch(index=index)
        (tmp_path / "corp").rename(tmp_path / "unreachable")
        with pytest.raises(WitboxError, match="revoked: leaks tokens"):
            Store().get(digest).check()


def test_a_notice_needs_a_release_and_a_reason(second, cli):
    assert "It has 1.0.0" in cli("yank", "acme:hello@2.0.0")[2]
    assert "Write acme:hello@VERSION" in cli("yank", "acme:hello")[2]
    assert "Give a reason" in cli("revoke", "acme:hello@1.0.0", "--reason", " ")[2]
    assert "belongs to others" in cli("yank", "acme:hello@1.0.0", "--key", "second")[2]
