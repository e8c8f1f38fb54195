"""The chain of TUF roots, which says what keys an index has."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from tuf.api.exceptions import RepositoryError
from tuf.api.metadata import Metadata, Root, T

from witbox_index.keyring import ONLINE, ROOT, IndexKey, Keyring
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.records import FORMAT, MAX_FILE_SIZE, POLICY, damaged, read_policy
from witbox_registry.indexes.storage import Storage

NEVER = datetime(9999, 1, 1, tzinfo=UTC)
ROOT_LIFETIME = timedelta(days=5 * 365)
ONLINE_ROLES = ("timestamp", "snapshot", "targets")


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def now_in_iso() -> str:
    return now().isoformat().replace("+00:00", "Z")


def signed_file(signed: T, *keys: IndexKey) -> bytes:
    metadata = Metadata(signed)
    for key in keys:
        metadata.sign(key.signer, append=True)
    return metadata.to_bytes()


@contextmanager
def verifying(index: str, path: str) -> Iterator[None]:
    try:
        yield
    except RepositoryError as error:
        raise damaged(index, f"{path} fails verification ({error})") from None


def first_root(root_key: IndexKey, online_key: IndexKey, lifetime: timedelta | None) -> Root:
    policy = {"format": FORMAT, "lifetime": int(lifetime.total_seconds()) if lifetime else 0}
    root = Root(expires=now() + ROOT_LIFETIME if lifetime else NEVER, unrecognized_fields={POLICY: policy})
    root.add_key(root_key.public, "root")
    for role in ONLINE_ROLES:
        root.add_key(online_key.public, role)
    return root


def timestamp_lifetime(root: Root) -> timedelta | None:
    return timedelta(seconds=read_policy(root.unrecognized_fields)) or None


def newest_root(storage: Storage, index: str, first: bytes) -> Root:
    with verifying(index, "metadata/1.root.json"):
        root = Metadata[Root].from_bytes(first).signed
    while data := storage.read(path := _path(root.version + 1), MAX_FILE_SIZE):
        with verifying(index, path):
            following = Metadata[Root].from_bytes(data)
            root.verify_delegate("root", following.signed_bytes, following.signatures)
            if not isinstance(following.signed, Root) or following.signed.version != root.version + 1:
                raise RepositoryError("it is not the next root")
        root = following.signed
    return root


def online_key(root: Root, keyring: Keyring) -> IndexKey:
    """During a rotation the root lists several, and the last is the newest."""
    return keyring.load(ONLINE, root.roles["timestamp"].keyids[-1])


def root_key(root: Root, keyring: Keyring) -> IndexKey:
    return keyring.load(ROOT, root.roles["root"].keyids[-1])


def admit_new_keys(storage: Storage, root: Root, keyring: Keyring) -> Root:
    """Replace the root key, and add an online key. The old one stays, so all that it signed is still good."""
    old_key = root_key(root, keyring)
    new_key, new_online_key = IndexKey(ROOT), IndexKey(ONLINE)
    keyring.save(new_key)
    keyring.save(new_online_key)
    following = copy.deepcopy(root)
    following.add_key(new_key.public, "root")
    following.revoke_key(old_key.public.keyid, "root")
    for role in ONLINE_ROLES:
        following.add_key(new_online_key.public, role)
    return _append(storage, following, [old_key, new_key])


def retire_old_keys(storage: Storage, root: Root, keyring: Keyring) -> Root:
    following = copy.deepcopy(root)
    for role in ONLINE_ROLES:
        for keyid in root.roles[role].keyids[:-1]:
            following.revoke_key(keyid, role)
    return _append(storage, following, [root_key(root, keyring)])


def _append(storage: Storage, root: Root, keys: Sequence[IndexKey]) -> Root:
    root.version += 1
    root.expires = now() + ROOT_LIFETIME if timestamp_lifetime(root) else NEVER
    if not storage.create(_path(root.version), signed_file(root, *keys)):
        raise WitboxError("Someone else is rotating this index's keys. Let them finish.")
    return root


def _path(version: int) -> str:
    return f"metadata/{version}.root.json"
