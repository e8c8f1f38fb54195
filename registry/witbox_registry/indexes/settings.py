"""The indexes that this user has added, and which namespace is bound to which."""

import os
import re
from dataclasses import field, replace
from pathlib import Path
from urllib.parse import urlsplit

from witbox_registry import home
from witbox_registry.atomic import locked, write_atomically
from witbox_registry.document import Entry, parse_json, read_toml
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.frozen import frozen
from witbox_registry.indexes.trust_anchors import NO_ANCHORS, TrustAnchors
from witbox_registry.names import RESERVED_NAMESPACES, Digest, parse_namespace, quoted

FORMAT = 1
LOCAL = "local"
STANDARD = "standard"
POINTER = "current.json"
"""Names the root of the bundled index, which is in a folder beside it, so that one write swaps the whole."""


@frozen
class IndexSettings:
    name: str
    location: str
    """An absolute path or a URL, as `parse_location` gives it."""
    root: Digest | None = None
    """The digest of the index's first root. None for an OCI registry, and to take a folder as it is found."""
    namespaces: tuple[str, ...] = ()
    token_env: str | None = None
    """Only ever from the user's own settings, so that a file found in a folder can't send a secret away."""
    anchors: TrustAnchors = field(default=NO_ANCHORS, hash=False)

    @property
    def scheme(self) -> str:
        """`file`, `http`, `https`, `s3` or `oci`."""
        return "file" if self.location.startswith("/") else self.location.partition("://")[0]

    @property
    def token(self) -> str | None:
        token = os.environ.get(self.token_env, "").strip() if self.token_env else ""
        if not (token.isascii() and token.isprintable()):
            raise WitboxError(f"{self.token_env} holds characters that no token has. Set it again.")
        return token or None

    def __str__(self) -> str:
        return f"{self.name} ({self.location})"


def local_index() -> IndexSettings:
    """The default index. It is made by the first publish, and is empty until then."""
    return IndexSettings(LOCAL, str(home.home_folder() / "index"))


def standard_folder() -> Path:
    return home.BUNDLED / "index"


def standard_index(folder: Path | None = None) -> IndexSettings:
    pointer = (folder or standard_folder()) / POINTER
    try:
        document = parse_json(pointer.read_bytes(), str(pointer))
    except FileNotFoundError:
        raise WitboxError("This copy of witbox lacks its standard packages. Install witbox again.") from None
    document.check_format(FORMAT)
    root = document.fields("format", "root")["root"].parsed(Digest.parse)
    return IndexSettings(STANDARD, str(pointer.parent / root.hex[:16]), root, ("std",))


def all_indexes() -> dict[str, IndexSettings]:
    """`local`, and those that the user has added."""
    return {LOCAL: local_index(), **_read_added()}


def index_named(name: str) -> IndexSettings:
    known = all_indexes()
    if name not in known:
        raise WitboxError(
            f"There is no index named {quoted(name)}.{did_you_mean(name, known)} "
            "Add one with `witbox index add NAME LOCATION`."
        )
    return known[name]


def index_for(namespace: str) -> IndexSettings:
    """The one index that a namespace is bound to. No other is ever asked about it."""
    if namespace == "std":
        return standard_index()
    bound = (index for index in _read_added().values() if namespace in index.namespaces)
    return next(bound, None) or local_index()


def with_credentials(index: IndexSettings) -> IndexSettings:
    """An index that a sandbox's files name, with the user's token for that very location.

    The user's keys and pins only fill gaps, so that a stale one never undoes a change that the team made.
    """
    token_env, anchors = None, index.anchors
    for own in _read_added().values():
        if own.location == index.location:
            token_env, anchors = token_env or own.token_env, own.anchors | anchors
    return replace(index, token_env=token_env, anchors=anchors)


def parse_index_name(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", text):
        raise WitboxError(f"{quoted(text)} is not an index name. Use lower-case letters, digits, - and _.")
    return text


def parse_variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        # It isn't quoted: a token given here by mistake must not reach a log.
        raise WitboxError("Give the name of the environment variable that holds the token, not the token.")
    return text


def parse_location(text: str, base: Path | None = None) -> str:
    """Normalise a URL, or make a path absolute, from `base` or the working directory."""
    text = text.strip()
    if not text or not text.isprintable():
        raise WitboxError(f"{quoted(text)} is not a location. Give a folder or a URL.")
    if "://" not in text:
        return os.path.abspath((base or Path()) / os.path.expanduser(text))
    try:
        url = urlsplit(text)
        host, _ = url.hostname, url.port
    except ValueError:
        raise WitboxError("The index's URL has a malformed host or port.") from None
    if "@" in url.netloc or url.query or url.fragment:
        raise WitboxError("An index's URL takes no user, password, ? or #. For a token, use --token-env.")
    if url.scheme not in ("http", "https", "s3", "oci") or not host:
        raise WitboxError(f"{quoted(text)} is not a location. Give a folder, or an https, s3 or oci URL.")
    if url.scheme == "http" and not is_loopback(host):
        raise WitboxError(f"{text} is not encrypted. Use https, as http is only for this machine.")
    if url.scheme == "oci" and not re.fullmatch(r"(/[a-z0-9]+([._-]+[a-z0-9]+)*)*/*", url.path):
        raise WitboxError(
            f"{quoted(text)} is not a location. Give oci://HOST/PREFIX, in lower case and with no tag."
        )
    return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/')}"


def is_loopback(host: str) -> bool:
    from ipaddress import ip_address

    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def check_addable(index: IndexSettings) -> None:
    if parse_index_name(index.name) in (LOCAL, STANDARD):
        raise WitboxError(f"The index name {index.name} is built in. Choose another.")
    for namespace in index.namespaces:
        if parse_namespace(namespace) in RESERVED_NAMESPACES:
            raise WitboxError(f"The namespace {namespace} is reserved, and can't be bound to an index.")
    if index.token_env is not None:
        parse_variable(index.token_env)
    if index.scheme == "oci" and index.root:
        raise WitboxError("An OCI registry has no root. To say whose signature counts there, use --key.")
    if index.scheme != "oci" and index.anchors.namespaces:
        raise WitboxError(
            "Only an OCI registry takes --key and --pin, or an --issuer. Other indexes are known by --root."
        )


def save_index(index: IndexSettings) -> IndexSettings:
    """Add an index. Adding it again binds more namespaces, or changes its location or token."""
    check_addable(index)
    with locked(_settings_file().with_suffix(".lock")):
        added = _read_added()
        before = added.pop(index.name, index)
        if before.root != index.root:
            raise WitboxError(
                f"The index {before} has another root. "
                f"To replace it, first run `witbox index remove {index.name}`."
            )
        for other in added.values():
            if taken := sorted(set(index.namespaces) & set(other.namespaces)):
                raise WitboxError(
                    f"The namespace {taken[0]} is already bound to the index {other}. "
                    f"To move it, first run `witbox index remove {other.name}`."
                )
        kept_token = before.token_env if before.location == index.location else None
        added[index.name] = replace(
            index,
            namespaces=tuple(sorted({*before.namespaces, *index.namespaces})),
            token_env=index.token_env or kept_token,
            anchors=before.anchors | index.anchors,
        )
        for namespace in index.anchors.namespaces.difference(added[index.name].namespaces):
            raise WitboxError(f"{namespace} is not bound to this index. Add --namespace {namespace}.")
        _write_added(added)
    return added[index.name]


def remove_index(name: str) -> None:
    if index_named(name).name == LOCAL:
        raise WitboxError("The index local is built in, and can't be removed.")
    with locked(_settings_file().with_suffix(".lock")):
        _write_added({other: index for other, index in _read_added().items() if other != name})


def _settings_file() -> Path:
    return home.home_folder() / "indexes.toml"


def _read_added() -> dict[str, IndexSettings]:
    if not _settings_file().exists():
        return {}
    document = read_toml(_settings_file())
    document.check_format(FORMAT)
    tables = document.fields("format", "indexes").get("indexes", {}).keyed(parse_index_name)
    added = {name: _read_index(name, table) for name, table in tables.items()}
    bound = [namespace for index in added.values() for namespace in set(index.namespaces)]
    if twice := [namespace for namespace in bound if bound.count(namespace) > 1]:
        raise document.error(f"the namespace {twice[0]} is bound to two indexes. Keep it in one.")
    return added


def _read_index(name: str, table: Entry) -> IndexSettings:
    fields = table.fields("location", "root", "namespaces", "token-env", "keys", "pins")
    index = IndexSettings(
        name,
        fields["location"].parsed(lambda text: parse_location(text, home.home_folder())),
        fields.optional("root", Digest.parse),
        fields.get("namespaces", []).each(parse_namespace),
        fields.optional("token-env", parse_variable),
        TrustAnchors.read(fields),
    )
    try:
        check_addable(index)
    except WitboxError as error:
        raise table.error(str(error)) from None
    return index


def _write_added(added: dict[str, IndexSettings]) -> None:
    import tomlkit

    tables = {name: _index_table(index) for name, index in sorted(added.items())}
    write_atomically(_settings_file(), tomlkit.dumps({"format": FORMAT, "indexes": tables}).encode())


def _index_table(index: IndexSettings) -> dict[str, object]:
    table = {
        "location": index.location,
        "root": index.root and str(index.root),
        "namespaces": list(index.namespaces),
        "token-env": index.token_env,
        **index.anchors.to_json(),
    }
    return {key: value for key, value in table.items() if value}
