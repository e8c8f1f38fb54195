"""Blobs, trees, commits and tags, on dulwich's object store. An id is 40 hexadecimal digits."""

import hashlib
import re
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from dulwich.object_store import BaseObjectStore
from dulwich.objects import ObjectID, ShaFile
from unixkit.streams import decode, encode

from git_command.errors import Fatal
from git_command.storage.people import Person
from git_command.text import split_message

ZERO = "0" * 40
FILE, EXECUTABLE, LINK, FOLDER, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o040000, 0o160000
KINDS = ("commit", "tree", "blob", "tag")
MAX_DEPTH = 256


def hash_object(kind: str, data: bytes) -> str:
    return hashlib.sha1(b"%s %d\0%s" % (kind.encode(), len(data), data)).hexdigest()


def raw_id(id: str) -> ObjectID:
    return ObjectID(id.encode())


EMPTY_TREE, EMPTY_BLOB = hash_object("tree", b""), hash_object("blob", b"")


class Entry(NamedTuple):
    """A version of a file, or a folder in a tree."""

    mode: int
    id: str

    @property
    def kind(self) -> str:
        return "tree" if self.mode == FOLDER else "commit" if self.mode == SUBMODULE else "blob"

    @property
    def is_regular(self) -> bool:
        return stat.S_ISREG(self.mode)


Snapshot = dict[str, Entry]
"""Files by their whole paths, with no entries for folders."""


_TREE_RECORD = re.compile(rb"[0-7]{1,6} [^\0]+\0.{20}", re.DOTALL)


@lru_cache(maxsize=1 << 15)
def _parse_tree_record(record: bytes) -> tuple[str, Entry]:
    """Cached, because a walk through history meets many versions of a tree that are nearly the same."""
    mode, _, name = record[:-21].partition(b" ")
    return decode(name), Entry(FILE if mode == b"100664" else int(mode, 8), record[-20:].hex())


class Record:
    """A commit or an annotated tag: fields, a blank line and a message."""

    def __init__(self, id: str, data: bytes) -> None:
        self.id = id
        self.header, _, self.message = decode(data).partition("\n\n")
        if encoding := self.field("encoding"):
            with suppress(LookupError, UnicodeError):
                self.header, _, self.message = data.decode(encoding).partition("\n\n")

    def field(self, name: str) -> str:
        return f"\n{self.header}".partition(f"\n{name} ")[2].partition("\n")[0]

    def person(self, role: str) -> Person:
        return Person.parse(self.field(role))

    @property
    def subject(self) -> str:
        return split_message(self.message)[0]


class Commit(Record):
    def __init__(self, id: str, data: bytes, *, shallow: bool) -> None:
        super().__init__(id, data)
        self.tree = self.header[5:45]
        self.parents = [] if shallow else [rest[:40] for rest in self.header.split("\nparent ")[1:]]

    @cached_property
    def time(self) -> int:
        return self.person("committer").time


class Objects:
    def __init__(self, store: BaseObjectStore, shallow: Sequence[str] = ()) -> None:
        self.store = store
        self.shallow = set(shallow)
        self.unsaved: dict[str, Callable[[], bytes]] = {}
        """How to get the blobs that so far are only in the working tree."""
        self._commits: dict[str, Commit] = {}
        self._trees: dict[str, dict[str, Entry]] = {}

    def __contains__(self, id: str) -> bool:
        return id == EMPTY_TREE or raw_id(id) in self.store

    def read(self, id: str) -> tuple[str, bytes]:
        """An object's kind and content."""
        if id in self.unsaved and id not in self:  # Once it is stored, its file may be overwritten.
            return "blob", self.unsaved[id]()
        if id in (EMPTY_TREE, EMPTY_BLOB):
            return "tree" if id == EMPTY_TREE else "blob", b""
        try:
            number, data = self.store.get_raw(raw_id(id))
        except KeyError:
            raise Fatal(f"bad object {id}") from None
        return KINDS[number - 1], data

    def _read_as(self, kind: str, id: str) -> bytes:
        found, data = self.read(id)
        if found != kind:
            raise Fatal(f"object {id} is a {found}, not a {kind}")
        return data

    def kind(self, id: str) -> str:
        return "commit" if id in self._commits else self.read(id)[0]

    def content(self, entry: Entry | None) -> bytes:
        """What a diff compares for this version of a file."""
        if entry is None:
            return b""
        if entry.mode == SUBMODULE:
            return f"Subproject commit {entry.id}\n".encode()
        return self._read_as("blob", entry.id)

    def commit(self, id: str) -> Commit:
        if id not in self._commits:
            self._commits[id] = Commit(id, self._read_as("commit", id), shallow=id in self.shallow)
        return self._commits[id]

    def tag(self, id: str) -> Record:
        return Record(id, self._read_as("tag", id))

    def peel(self, id: str) -> str:
        """What is under any annotated tags."""
        while self.kind(id) == "tag":
            id = self.tag(id).field("object")
        return id

    def tree(self, id: str) -> dict[str, Entry]:
        if id not in self._trees:
            if len(self._trees) > 512:
                self._trees.clear()
            records = _TREE_RECORD.findall(data := self._read_as("tree", id))
            if sum(map(len, records)) != len(data):
                raise Fatal(f"the repository is damaged: bad tree object {id}")
            self._trees[id] = dict(map(_parse_tree_record, records))
        return self._trees[id]

    def tree_of(self, commit: str | None) -> str:
        return self.commit(commit).tree if commit else EMPTY_TREE

    def find(self, tree: str, path: str) -> Entry | None:
        entry: Entry | None = Entry(FOLDER, tree)
        for name in filter(None, path.split("/")):
            entry = self.tree(entry.id).get(name) if entry and entry.mode == FOLDER else None
        return entry

    def walk(
        self, tree: str, enters: Callable[[str], bool] = lambda _: True, prefix: str = ""
    ) -> Iterator[tuple[str, Entry]]:
        """Every file and folder in order, and what is in the folders that `enters` accepts."""
        check_depth(prefix)
        for name, entry in self.tree(tree).items():
            yield prefix + name, entry
            if entry.mode == FOLDER and enters(prefix + name):
                yield from self.walk(entry.id, enters, f"{prefix}{name}/")

    def flatten(self, tree: str) -> Snapshot:
        return {path: entry for path, entry in self.walk(tree) if entry.mode != FOLDER}

    def files(self, commit: str | None) -> Snapshot:
        return self.flatten(self.tree_of(commit))

    def write(self, kind: str, data: bytes) -> str:
        made = ShaFile.from_raw_string(KINDS.index(kind) + 1, data)
        self.store.add_object(made)
        self.unsaved.pop(made.id.decode(), None)
        return made.id.decode()

    def write_tree(self, files: Mapping[str, Entry]) -> str:
        entries: dict[str, Entry] = {}
        folders: dict[str, Snapshot] = {}
        for path, entry in files.items():
            name, slash, rest = path.partition("/")
            (folders.setdefault(name, {}) if slash else entries)[rest or name] = entry
        if clash := folders.keys() & entries.keys():
            raise Fatal(f"'{min(clash)}' appears as both a file and as a directory")
        # The slash puts a folder in its place in git's order.
        entries |= {f"{name}/": Entry(FOLDER, self.write_tree(inner)) for name, inner in folders.items()}
        data = b"".join(
            b"%o %s\0%s" % (entry.mode, name.removesuffix(b"/"), bytes.fromhex(entry.id))
            for name, entry in sorted((encode(name), entry) for name, entry in entries.items())
        )
        id = hash_object("tree", data)
        return id if id in self._trees and files else self.write("tree", data)

    def write_commit(
        self, tree: str, parents: Sequence[str], author: Person, committer: Person, message: str
    ) -> str:
        if "\0" in message:
            raise Fatal("a NUL byte in commit log message not allowed.")
        fields = [f"tree {tree}", *(f"parent {id}" for id in parents), f"author {author}"]
        return self.write("commit", encode("\n".join([*fields, f"committer {committer}", "", message])))

    def starting_with(self, prefix: str) -> list[str]:
        return [id.decode() for id in self.store.iter_prefix(prefix.encode()) if len(id) == len(ZERO)]


def check_depth(path: str) -> None:
    if path.count("/") > MAX_DEPTH:
        raise Fatal(f"folders are nested more than {MAX_DEPTH} deep")
