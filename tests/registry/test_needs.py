import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.http_scope import HttpScope
from witbox_registry.needs import Needs

scopes = st.lists(st.sampled_from(["*", "*.a.com", "x.a.com", "x.a.com:81", "GET x.a.com/v1/*"]), min_size=1)
targets = st.lists(st.sampled_from(["*", "pay", "acme:a", "acme:a#close"]))
tables = st.fixed_dictionaries(
    {},
    optional={
        "files": st.dictionaries(
            st.sampled_from(["/", "/a", "/a/b"]), st.sampled_from(["none", "read", "write"])
        ),
        "http": scopes,
        "secrets": st.dictionaries(st.sampled_from("AB"), st.fixed_dictionaries({"hosts": scopes})),
        "spawn": targets,
        "calls": targets,
    },
)
needs = tables.map(lambda table: Needs.read(Entry(table, "test")))


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(needs, needs)
def test_the_laws_of_needs(one, other):
    assert Needs.read(Entry(one.to_json(), "test")) == one
    assert (one | other).covers(one) and (one | other).covers(other)
    assert (one | other.widening(one)).covers(other)
    assert (one | other).covers(one | other.widening(one))
    assert bool(one.describe()) == bool(one)


def test_the_nearest_folder_decides():
    granted = Needs.from_flags(["files=read", "files=/data:write"])
    assert [granted.access(path) for path in ("/", "/data/x", "/database")] == ["read", "write", "read"]


@pytest.mark.parametrize(
    ("scope", "sent", "allowed"),
    [
        ("A.com", "POST a.com. 8443 /x", True),
        ("a.com", "GET x.a.com 443 /", False),
        ("*.a.com", "GET y.x.a.com 443 /", True),
        ("*.a.com", "GET a.com 443 /", False),
        ("*.a.com", "GET evila.com 443 /", False),
        ("a.com:81", "GET a.com 80 /", False),
        ("[0::1]:81", "GET ::1 81 /", True),
        ("GET a.com/v1/*", "GET a.com 443 /v1/x?up=/../", True),
        ("GET a.com/v1/*", "PUT a.com 443 /v1/x", False),
        ("a.com/v1/*", "GET a.com 443 /v10", False),
        ("a.com/v1", "GET a.com 443 /v1/x", False),
        ("a.com/v1/*", "GET a.com 443 /v1/../admin", False),
        ("a.com/v1/*", "GET a.com 443 /v1/%2E%2e%2fadmin", False),
        ("a.com/v1/*", "GET a.com 443 /v1/..;/admin", False),
    ],
)
def test_which_requests_a_scope_matches(scope, sent, allowed):
    method, host, port, path = sent.split()
    assert HttpScope.parse(scope).matches(method, host, int(port), path) == allowed


@pytest.mark.parametrize(
    "text", ["", "a.*.com", "*a.com", "a.com:0", "u@a.com", "FETCH a.com", "a.com/*/x", "[:]"]
)
def test_a_malformed_scope_is_refused(text):
    with pytest.raises(WitboxError, match="not an HTTP destination"):
        HttpScope.parse(text)
