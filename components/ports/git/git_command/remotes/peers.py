"""The other repository in a clone, a fetch or a push: a folder, or a server."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from dulwich.objects import ObjectID
from dulwich.refs import Ref
from unixkit.streams import decode, encode

from git_command import programs
from git_command.errors import Fatal, Unsupported
from git_command.history.ancestry import is_ancestor
from git_command.remotes.http import HttpClient
from git_command.storage.config import Config
from git_command.storage.objects import ZERO, raw_id
from git_command.storage.refs import HEADS, TAGS, is_valid
from git_command.storage.repository import Repository, open_at


class Peer(ABC):
    refs: dict[str, str]
    """With HEAD, and with `NAME^{}` for what each annotated tag points to."""
    head: str | None
    """The branch that its HEAD names."""

    @abstractmethod
    def download(self, repo: Repository, wanted: Sequence[str], depth: int | None) -> None:
        """Copy these objects, and all that they need, into `repo`."""

    @abstractmethod
    def upload(self, repo: Repository, updates: Mapping[str, str]) -> dict[str, str]:
        """Set its refs to objects of ours, or with ZERO delete them. Return the reason for each refusal."""


class Folder(Peer):
    def __init__(self, other: Repository) -> None:
        self.repo, self.head = other, other.refs.target("HEAD")
        self.refs = {"HEAD": head} if (head := other.refs.head) else {}
        for name, id in other.refs.all().items():
            self.refs[name] = id
            if name.startswith(TAGS) and (peeled := other.objects.peel(id)) != id:
                self.refs[f"{name}^{{}}"] = peeled

    def download(self, repo: Repository, wanted: Sequence[str], depth: int | None) -> None:
        _copy(self.repo, repo, wanted, depth)

    def upload(self, repo: Repository, updates: Mapping[str, str]) -> dict[str, str]:
        other = self.repo
        _copy(repo, other, [id for id in updates.values() if id != ZERO and id not in other.objects], None)
        lines = {name: f"{self.refs.get(name, ZERO)} {id} {name}\n" for name, id in updates.items()}
        if not programs.hook(other, "pre-receive", given="".join(lines.values())):
            return dict.fromkeys(updates, "pre-receive hook declined")
        refusals = {name: reason for name, id in updates.items() if (reason := self._objection(name, id))}
        for name in updates.keys() - refusals.keys():
            if updates[name] == ZERO:
                other.refs.delete(name)
            else:
                other.refs.set(name, updates[name], "push")
        programs.hook(
            other, "post-receive", given="".join(lines[name] for name in updates if name not in refusals)
        )
        return refusals

    def _objection(self, name: str, id: str) -> str | None:
        other, old = self.repo, self.refs.get(name)
        is_guarded = other.config.get("receive.denyCurrentBranch") not in ("ignore", "warn", "false")
        if name.startswith(HEADS):
            if id == ZERO and name == self.head:
                return "deletion of the current branch prohibited"
            if is_guarded and other.checked_out_at(name.removeprefix(HEADS)):
                return "branch is currently checked out"
            if id == ZERO and other.config.flag("receive.denyDeletes"):
                return "deletion prohibited"
            if (
                old
                and id != ZERO
                and other.config.flag("receive.denyNonFastForwards")
                and not is_ancestor(other.objects, old, id)
            ):
                return "non-fast-forward"
        return None if programs.hook(other, "update", name, old or ZERO, id) else "hook declined"


def _wants(wanted: Sequence[str], refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
    """The answer when dulwich asks which objects to fetch."""
    return [raw_id(id) for id in wanted]


def _copy(source: Repository, target: Repository, wanted: Sequence[str], depth: int | None) -> None:
    if wanted:
        source.backend.fetch(target.backend, partial(_wants, wanted), depth=depth)
        cut = [source.objects.commit(id) for id in source.objects.shallow if id in target.objects]
        target.after_transfer(
            {c.id for c in cut if c.field("parent") and c.field("parent") not in target.objects}
        )


class Server(Peer):
    def __init__(self, url: str, config: Config) -> None:
        self._client = HttpClient(url, config)
        self._path = self._client.get_url("").encode()
        listing = self._client.get_refs(self._path)
        named = {decode(name): id.decode() for name, id in sorted(listing.refs.items()) if id}
        self.refs = {
            name: id for name, id in named.items() if name == "HEAD" or is_valid(name.removesuffix("^{}"))
        }
        head = decode(listing.symrefs.get(Ref(b"HEAD"), b""))
        self.head = head if head.startswith(HEADS) and is_valid(head) else None

    def download(self, repo: Repository, wanted: Sequence[str], depth: int | None) -> None:
        if wanted:
            self._client.fetch(self._path, repo.backend, partial(_wants, wanted), depth=depth)
            repo.after_transfer(set())

    def upload(self, repo: Repository, updates: Mapping[str, str]) -> dict[str, str]:
        def choose(current: dict[Any, Any]) -> dict[Any, Any]:
            if any(current.get(encode(name), b"").decode() != self.refs.get(name, "") for name in updates):
                raise Fatal("the remote has just changed; push again")
            return {encode(name): raw_id(id) for name, id in updates.items()}

        result = self._client.send_pack(self._path, choose, repo.backend.generate_pack_data)  # type: ignore[arg-type]
        return {decode(name): reason for name, reason in (result.ref_status or {}).items() if reason}


def address(config: Config, remote: str, *, push: bool = False) -> str:
    """The URL of a remote that is given by its name, or as a URL already."""
    url = (push and config.get(f"remote.{remote}.pushurl")) or config.get(f"remote.{remote}.url", remote)
    rules = [(old, new) for new in config.subsections("url") for old in config.all(f"url.{new}.insteadOf")]
    old, new = max(
        (rule for rule in rules if url.startswith(rule[0])), key=lambda r: len(r[0]), default=("", "")
    )
    return new + url.removeprefix(old)


def connect(config: Config, url: str, base: str = "") -> Peer:
    """A relative path starts from `base`."""
    if re.match(r"https?://", url):
        return Server(url, config)
    if re.match(r"(?!file://)[^/]*:", url):
        raise Unsupported(f"'{url}': a remote that is not a folder or an http(s) URL")
    path = os.path.realpath(os.path.join(base, os.path.expanduser(url.removeprefix("file://"))))
    if not (other := open_at(path.removesuffix("/.git")) or open_at(f"{path}.git")):
        raise Fatal(
            f"'{url}' does not appear to be a git repository\nfatal: Could not read from remote repository."
        )
    return Folder(other)
