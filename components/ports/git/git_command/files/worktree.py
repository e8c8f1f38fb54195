"""Reading and writing the files of the working tree."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial

from dulwich.file import FileLocked

from git_command.errors import Fatal
from git_command.files.attributes import Attributes
from git_command.files.ignore import Ignores
from git_command.files.pathspec import Pathspec
from git_command.storage import disk
from git_command.storage.index import ASSUME_UNCHANGED, SKIP_WORKTREE, Stamp, check_path
from git_command.storage.objects import EXECUTABLE, FILE, LINK, SUBMODULE, Entry, Snapshot, hash_object
from git_command.storage.repository import Repository, control_folder, open_at


class Worktree:
    def __init__(self, repo: Repository) -> None:
        self.repo, self.root, self.index = repo, repo.root, repo.index
        self._trusts_modes = repo.config.flag("core.fileMode", True)
        self._real_folders = {"": True}
        self._stamps: dict[str, Stamp] = {}  # Each from just before its file was read.
        self._learned = False
        self._copied = {"": self._copy_time(os.stat(self.root), (0, 0))}

    @cached_property
    def attributes(self) -> Attributes:
        return Attributes(self.repo)

    @cached_property
    def ignores(self) -> Ignores:
        return Ignores(self.repo)

    def status(self, path: str) -> os.stat_result | None:
        """What is at the path. Nothing is, if the way to it leads through a link."""
        if not self.is_folder(path.rpartition("/")[0]):
            return None
        try:
            return os.lstat(f"{self.root}/{path}")
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_folder(self, path: str) -> bool:
        if path not in self._real_folders:
            status = self.status(path)
            self._real_folders[path] = status is not None and stat.S_ISDIR(status.st_mode)
            if status:
                self._copied[path] = self._copy_time(
                    status, self._copied.get(path.rpartition("/")[0], (0, 0))
                )
        return self._real_folders[path]

    def _copy_time(self, folder: os.stat_result, outer: tuple[int, int]) -> tuple[int, int]:
        """When a folder was copied here, or else the one around it. Copying puts the old times back last."""
        stamp = Stamp.of(folder)
        return max(stamp.changed, outer) if stamp.modified <= self.index.written < stamp.changed else outer

    def _is_unchanged(self, path: str, now: Stamp) -> bool:
        """A copy has new inodes, so a file untouched since it was copied is judged by its time and size."""
        known = self.index.stamps.get(path)
        if known == now or known is None or (known.modified, known.size) != (now.modified, now.size):
            return known == now
        if is_untouched := now.changed <= self._copied.get(path.rpartition("/")[0], (0, 0)):
            self.index.stamps[path] = now
        return is_untouched

    def content(self, path: str, status: os.stat_result) -> bytes:
        """What a blob of the file would hold."""
        if stat.S_ISLNK(status.st_mode):
            return os.fsencode(os.readlink(f"{self.root}/{path}"))
        data = disk.read_bytes(f"{self.root}/{path}", status.st_size)
        return self.attributes.to_repository(
            path, data, lambda: self.repo.objects.content(self.index.entries.get(path))
        )

    def entry(self, path: str, *, store: bool = False) -> Entry | None:
        """The file as it is now. Its content can be read by its id, even without `store`."""
        staged = self.index.entries.get(path)
        if self.index.has_flag(path, ASSUME_UNCHANGED | SKIP_WORKTREE):
            return staged
        if (status := self.status(path)) is None:
            return None
        if stat.S_ISDIR(status.st_mode):
            return self._submodule(path, staged)
        mode, stamp = self._mode(status, staged), Stamp.of(status)
        if staged and self._is_unchanged(path, stamp):
            return Entry(mode, staged.id)
        data = self.content(path, status)
        entry = Entry(mode, hash_object("blob", data))
        self._stamps[path] = stamp
        if entry == staged:
            self.index.stamps[path], self._learned = stamp, True
        elif store:
            self.repo.objects.write("blob", data)

        elif not staged or staged.id != entry.id:
            self.repo.objects.unsaved[entry.id] = partial(self.content, path, status)
        return entry

    def _mode(self, status: os.stat_result, staged: Entry | None) -> int:
        if stat.S_ISLNK(status.st_mode):
            return LINK
        if not self._trusts_modes:
            return staged.mode if staged and staged.is_regular else FILE
        return EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE

    def _submodule(self, path: str, staged: Entry | None) -> Entry | None:
        if staged and staged.mode != SUBMODULE:
            return None
        inner = open_at(f"{self.root}/{path}")
        return Entry(SUBMODULE, head) if inner and inner.top and (head := inner.refs.head) else staged

    def snapshot(self, pathspec: Pathspec) -> Snapshot:
        """The tracked files as they are now."""
        return {path: entry for path in pathspec.select(self.index.paths()) if (entry := self.entry(path))}

    def is_dirty(self, path: str) -> bool:
        """Whether a tracked file holds something that the index doesn't."""
        entry = self.entry(path)
        return entry is not None and entry.mode != SUBMODULE and entry != self.index.entries.get(path)

    def remember(self) -> None:
        """Save which files were found unchanged, if the index is writable, so as not to read them again."""
        if self._learned and os.environ.get("GIT_OPTIONAL_LOCKS") != "0":
            with suppress(OSError, FileLocked, Fatal):
                self.index.save()

    def stage(self, path: str) -> None:
        self.index.put(path, self.entry(path, store=True), self._stamps.get(path))

    def write(self, path: str, entry: Entry) -> Stamp:
        """Put a version of a file on disk, in place of whatever is in its way."""
        check_path(path)
        data = self.repo.objects.content(entry)
        if entry.is_regular:
            data = self.attributes.to_disk(path, data)
        for folder in reversed(list(disk.parents(path))):
            self._make_folder(folder)
        whole = f"{self.root}/{path}"
        if entry.mode == SUBMODULE:
            self._make_folder(path)
            return Stamp.of(os.lstat(whole))
        if self.is_folder(path):
            shutil.rmtree(whole)
            self._real_folders = {"": True}
        else:
            disk.remove(whole)
        if entry.mode == LINK:
            os.symlink(os.fsdecode(data), whole)
        else:
            disk.create(whole, data, 0o777 if entry.mode == EXECUTABLE else 0o666)
        if path.endswith(".gitattributes"):
            self.attributes.reload()
        return Stamp.of(os.lstat(whole))

    def _make_folder(self, path: str) -> None:
        if not self.is_folder(path):
            disk.remove(f"{self.root}/{path}")
            os.mkdir(f"{self.root}/{path}")
            self._real_folders[path] = True

    def delete(self, path: str) -> None:
        check_path(path)
        if self.is_folder(path):
            with suppress(OSError):  # A submodule that has files stays.
                os.rmdir(f"{self.root}/{path}")
        elif self.status(path):
            os.unlink(f"{self.root}/{path}")
        disk.prune_folders(self.root, path)
        self._real_folders = {"": True}

    def check_out(self, path: str, entry: Entry | None) -> None:
        """Make both the file and the index hold this version."""
        if entry is None:
            self.delete(path)
        self.index.put(path, entry, entry and self.write(path, entry))

    def listing(self, folder: str) -> Iterator[tuple[str, bool]]:
        """The path of each thing in a folder, and whether that is a folder."""
        for each in os.scandir(f"{self.root}/{folder}"):
            is_folder = each.is_dir(follow_symlinks=False)
            if each.name != ".git" and (is_folder or each.is_symlink() or each.is_file()):
                yield f"{folder}/{each.name}" if folder else each.name, is_folder

    def is_repository(self, folder: str) -> bool:
        return control_folder(f"{self.root}/{folder}") is not None
