"""What is special to a bucket. test_storage.py has what it shares with a folder."""

import httpx
import pytest

from support.components import make_component, publish
from support.index_server import index_server
from support.indexes import fetch, make_index, other_home, releases
from support.s3 import s3_error
from witbox_index.tokens import Tokens
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings, save_index
from witbox_registry.opening import open_storage


def once(method, ending, misbehave):
    """A fault that strikes the first matching request."""
    struck = []

    def fault(request, answer):
        if request.method == method and request.path.endswith(ending) and not struck:
            struck.append(request.path)
            return misbehave(answer)
        return answer()

    fault.struck = struck
    return fault


def test_a_team_publishes_to_a_bucket_and_installs_from_it(bucket, project, cli, tmp_path):
    repository = make_index(f"{bucket.location}/tools")
    publish(make_component())
    assert cli("index", "refresh", repository.location)[0] == 0
    with other_home(tmp_path / "laptop"):
        add = ("index", "add", "corp", repository.location, "--namespace", "acme")
        assert "give it as --root" in cli(*add)[2]
        assert cli(*add, "--root", repository.root)[0] == 0
        assert fetch().read() == make_component()
        with pytest.raises(WitboxError, match="WITBOX_INDEX_KEYS"):
            publish(make_component("other:tool"), "corp")


def test_two_servers_share_one_bucket(bucket, project, monkeypatch):
    repository = make_index(bucket.location, namespaces=())
    monkeypatch.setenv("TOKEN", Tokens(repository).issue(["acme"])[0])
    with index_server(repository) as east, index_server(repository) as west:
        save_index(IndexSettings("east", east, repository.root, ("acme",), "TOKEN"))
        save_index(IndexSettings("west", west, repository.root, (), "TOKEN"))
        publish(make_component(), "east")
        assert "1.0.0" in httpx.get(f"{east}/packages/acme:hello").text
        publish(make_component(version="1.1.0"), "west")
        assert fetch().read() == make_component(version="1.1.0")
        assert "1.1.0" in httpx.get(f"{east}/packages/acme:hello").text


@pytest.mark.parametrize(
    "misbehave",
    [
        pytest.param(lambda answer: s3_error(409, "ConditionalRequestConflict"), id="conflict"),
        pytest.param(lambda answer: answer() and s3_error(500, "InternalError"), id="landed-unanswered"),
    ],
)
def test_a_troubled_commit_still_publishes_once(bucket, project, misbehave):
    make_index(bucket.location)
    bucket.fault = once("PUT", "timestamp.json", misbehave)
    publish(make_component())
    assert bucket.fault.struck
    assert len(releases()) == 1


def test_a_body_that_breaks_off_is_fetched_again(bucket):
    def cut_off(answer):
        response = answer()
        response.response = [b"con"]
        return response

    storage = open_storage(bucket.location)
    storage.create("file", b"content")
    bucket.fault = once("GET", "file", cut_off)
    assert storage.read("file", 10) == b"content"
    assert bucket.fault.struck


@pytest.mark.parametrize("header", ["HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH"])
def test_a_store_that_ignores_conditions_is_never_written_to(bucket, header):
    def ignore(request, answer):
        request.environ.pop(header, None)
        return answer()

    bucket.fault = ignore
    storage = open_storage(bucket.location)
    with pytest.raises(WitboxError, match="ignores conditional writes"):
        storage.create("file", b"content")
    assert storage.read("file", 10) is None


def test_files_carry_cache_headers_for_a_cdn(bucket, project):
    import boto3

    make_index(bucket.location)
    client, name = boto3.Session().client("s3"), bucket.location.removeprefix("s3://")
    assert client.head_object(Bucket=name, Key="metadata/timestamp.json")["CacheControl"] == "no-cache"
    assert "immutable" in client.head_object(Bucket=name, Key="metadata/1.root.json")["CacheControl"]


def test_each_misconfiguration_has_its_remedy(bucket, project, cli, monkeypatch):
    def complaint(location=bucket.location):
        status, _, errors = cli("index", "init", location)
        assert status == 1
        return errors

    assert "There is no bucket absent" in complaint("s3://absent/index")
    assert "Invalid bucket name" in complaint("s3://not!valid")
    bucket.fault = lambda request, answer: s3_error(403, "AccessDenied")
    assert "s3:ListBucket" in complaint()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "no AWS credentials" in complaint()
    monkeypatch.setenv("AWS_PROFILE", "absent")
    assert "Check your AWS settings" in complaint()


def test_a_store_that_takes_an_etag_only_without_its_quotes_works(bucket, project):
    def refuse_quotes(request, answer):
        tag = request.environ.get("HTTP_IF_MATCH", "")
        return s3_error(412, "PreconditionFailed") if '"' in tag else answer()

    bucket.fault = refuse_quotes
    make_index(bucket.location)
    publish(make_component())
    assert len(releases()) == 1


def test_a_store_that_refuses_every_etag_is_refused_at_once(bucket, project):
    bucket.fault = lambda request, answer: (
        s3_error(412, "PreconditionFailed") if "If-Match" in request.headers else answer()
    )
    with pytest.raises(WitboxError, match="whose If-Match is right"):
        make_index(bucket.location)
