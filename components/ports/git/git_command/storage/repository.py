"""Finding, opening and creating a repository."""

import os
from functools import cached_property

# `Repo` would import these on every run, and not once in the build.
from dulwich import bitmap, commit_graph, worktree  # noqa: F401
from dulwich.repo import Repo

from git_command.errors import Fatal, Unsupported
from git_command.storage import disk, packs, people
from git_command.storage.config import Config
from git_command.storage.index import Index
from git_command.storage.objects import ZERO, Objects, raw_id
from git_command.storage.people import Person
from git_command.storage.refs import HEADS, Refs, is_valid
from git_command.text import shared_length

_EXTENSIONS = {"worktreeconfig": "", "relativeworktrees": "", "objectformat": "sha1"}
_VARIABLES = ("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_NAMESPACE")


class NoRepository(Fatal):
    pass


class Repository:
    def __init__(self, git_dir: str, top: str | None, index_file: str | None = None) -> None:
        self.git_dir = git_dir
        self.common_dir = os.path.normpath(os.path.join(git_dir, (self.read("commondir") or ".").strip()))
        self.config = Config(git_dir, self.common_dir)
        self._refuse_unknown_features()
        if top and git_dir == self.common_dir and not os.environ.get("GIT_WORK_TREE"):
            top = os.path.realpath(os.path.join(git_dir, self.config.get("core.worktree", top)))
            top = None if self.config.flag("core.bare") else top
        self.top = top
        """The root of the working tree, if there is one."""
        self.backend = Repo(controldir=git_dir, commondir=self.common_dir, bare=True)
        self.objects = self._open_objects()
        self.refs = Refs(self.backend.refs, git_dir, self.common_dir, self.config)
        self._index_file = index_file or f"{git_dir}/index"

    def _open_objects(self) -> Objects:
        packs.read_lazily(self.backend.object_store)
        return Objects(self.backend.object_store, [id.decode() for id in self.backend.get_shallow()])

    def _refuse_unknown_features(self) -> None:
        if (version := self.config.number("core.repositoryFormatVersion", 0)) > 1:
            raise Unsupported(f"repository format version {version}")
        for key, value, *_ in self.config.settings:
            section, _, name = key.partition(".")
            if section == "extensions" and _EXTENSIONS.get(name) not in ("", value):
                raise Unsupported(f"a repository with {key} = {value}")
        if self.config.flag("core.sparseCheckout"):
            raise Unsupported("a sparse checkout")
        packed = disk.read_text(f"{self.common_dir}/packed-refs") or ""
        replacements = f"{self.common_dir}/refs/replace"
        if " refs/replace/" in packed or (os.path.isdir(replacements) and os.listdir(replacements)):
            raise Unsupported("a repository with replaced objects")
        if os.path.exists(f"{self.common_dir}/info/grafts"):
            raise Unsupported("a repository with grafts")

    @property
    def root(self) -> str:
        """The root of the working tree, for an operation that needs one."""
        if self.top is None:
            raise Fatal("this operation must be run in a work tree")
        return self.top

    @cached_property
    def prefix(self) -> str:
        """The working directory from the root, with a slash after it, or nothing."""
        here, top = os.getcwd().rstrip("/") + "/", (self.top or "\0").rstrip("/") + "/"
        return here.removeprefix(top) if here.startswith(top) else ""

    def relative(self, path: str) -> str:
        """A path from the root, as the user would type it from the working directory."""
        if not self.prefix:
            return path
        return os.path.relpath(f"/{path}", f"/{self.prefix}") + ("/" if path.endswith("/") else "")

    def from_root(self, typed: str) -> str:
        """A path that the user typed, from the root."""
        top = self.top or "/"
        path = os.path.relpath(os.path.join(top, self.prefix, typed), top)
        if path == ".." or path.startswith("../"):
            raise Fatal(f"{typed}: '{typed}' is outside repository at '{top}'")
        return "" if path == "." else path

    @cached_property
    def index(self) -> Index:
        return Index(self._index_file)

    def reload_index(self) -> None:
        """After another command has run, which may have changed it."""
        self.index = Index(self._index_file)

    def read(self, name: str) -> str | None:
        """One of the small files in which git keeps its state, such as MERGE_MSG."""
        return disk.read_text(f"{self.git_dir}/{name}")

    def write(self, name: str, text: str) -> None:
        disk.replace(f"{self.git_dir}/{name}", text)

    def forget(self, *names: str) -> None:
        for name in names:
            disk.remove(f"{self.git_dir}/{name}")

    def person(self, role: str) -> Person:
        return people.current(self.config, role)

    @cached_property
    def abbreviation(self) -> int:
        """How many digits of an id are shown. It grows with the repository."""
        if self.config.get("core.abbrev", "auto") != "auto":
            return self.config.number("core.abbrev", 7)
        count = sum(len(pack.index) for pack in self.backend.object_store.packs)
        return max(7, (count.bit_length() + 1) // 2)

    def abbreviate(self, id: str, length: int | None = None) -> str:
        length = max(4, length or self.abbreviation)
        rivals = self.objects.starting_with(id[:length]) if length < len(id) and id != ZERO else []
        return id[: max([length, *(shared_length(id, x) + 1 for x in rivals if x != id)])]

    def summary(self, commit: str) -> str:
        return f"{self.abbreviate(commit)} {self.objects.commit(commit).subject}"

    def after_transfer(self, added: set[str]) -> None:
        """Take in new packs. `added` are shallow commits, beside any that dulwich has noted."""
        if added:
            self.backend.update_shallow(set(map(raw_id, added)), None)
        self.objects = self._open_objects()

    def checkouts(self) -> dict[str, str]:
        """The root and the control folder of each working tree, the main one first."""
        found = {self.common_dir.removesuffix("/.git"): self.common_dir}
        folder = f"{self.common_dir}/worktrees"
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
            link = (disk.read_text(f"{folder}/{name}/gitdir") or "").strip()
            found[os.path.dirname(os.path.normpath(os.path.join(folder, name, link)))] = f"{folder}/{name}"
        return found

    def checked_out_at(self, branch: str) -> str | None:
        """The working tree that is on this branch."""
        for root, git_dir in self.checkouts().items():
            is_bare = git_dir == self.common_dir and self.config.flag("core.bare")
            if not is_bare and disk.read_text(f"{git_dir}/HEAD") == f"ref: {HEADS}{branch}\n":
                return root
        return None


def control_folder(folder: str) -> str | None:
    """The repository of the working tree whose root is `folder`."""
    path = os.path.join(folder, ".git")
    if os.path.isfile(path):
        link = (disk.read_text(path) or "").removeprefix("gitdir:").strip()
        path = os.path.normpath(os.path.join(folder, link))
        if not _is_control_folder(path):
            raise Fatal(f"not a git repository: {path}")
    return path if _is_control_folder(path) else None


def _is_control_folder(path: str) -> bool:
    has_objects = os.path.isdir(f"{path}/objects") or os.path.isfile(f"{path}/commondir")
    return has_objects and os.path.isfile(f"{path}/HEAD")


def open_at(folder: str, index_file: str | None = None) -> Repository | None:
    """The repository that is exactly there, bare or not."""
    if git_dir := control_folder(folder):
        return Repository(git_dir, folder, index_file)
    return Repository(folder, None, index_file) if _is_control_folder(folder) else None


def discover() -> Repository:
    """The repository that the environment names, or else the one around the working directory."""
    if variable := next(filter(os.environ.get, _VARIABLES), None):
        raise Unsupported(variable)
    git_dir, top, index_file = (
        os.environ.get(name) and os.path.realpath(os.environ[name])
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    )
    if git_dir:
        if not _is_control_folder(git_dir):
            raise NoRepository(f"not a git repository: '{os.environ['GIT_DIR']}'")
        return Repository(git_dir, top or os.getcwd(), index_file)
    folder = os.getcwd()
    while not (found := open_at(folder, index_file)):
        above = os.path.dirname(folder)
        if above == folder or above in os.environ.get("GIT_CEILING_DIRECTORIES", "").split(":"):
            raise NoRepository("not a git repository (or any of the parent directories): .git")
        folder = above
    return Repository(found.git_dir, top, index_file) if top else found


def create(git_dir: str, branch: str, *, bare: bool) -> None:
    if not is_valid(HEADS + branch):
        raise Fatal(f"invalid initial branch name: '{branch}'")
    for folder in ("hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags"):
        os.makedirs(f"{git_dir}/{folder}", exist_ok=True)
    settings = ["repositoryformatversion = 0", "filemode = true", f"bare = {str(bare).lower()}"]
    settings += [] if bare else ["logallrefupdates = true"]
    disk.replace(f"{git_dir}/config", "[core]\n" + "".join(f"\t{line}\n" for line in settings))
    disk.replace(f"{git_dir}/info/exclude", "# Patterns to ignore in this clone alone, as in .gitignore.\n")
    disk.replace(f"{git_dir}/HEAD", f"ref: {HEADS}{branch}\n")
