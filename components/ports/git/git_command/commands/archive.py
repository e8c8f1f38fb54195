"""`git archive`."""

import gzip
import io
import stat
import tarfile
import time
import zipfile
from collections.abc import Iterator

from unixkit.errors import UsageError
from unixkit.streams import decode, stdout

from git_command.commands.declare import command
from git_command.errors import Fatal, Unsupported
from git_command.files.attributes import Attributes
from git_command.files.pathspec import Pathspec
from git_command.history import revisions
from git_command.options import Args
from git_command.storage import disk
from git_command.storage.objects import FILE, FOLDER, LINK
from git_command.storage.repository import Repository

_FORMATS = ("tar", "tar.gz", "tgz", "zip")
_Member = tuple[str, int, bytes]  # A name, a mode as in a tree, and the content.


@command()
def archive(repo: Repository, args: Args) -> None:
    """usage: git archive [OPTION]... TREE [PATHSPEC]...
    Pack the files of a commit.

      --format=FORMAT          tar, tar.gz, tgz or zip; by default, as the output's name ends
      -o, --output=FILE
      --prefix=TEXT
    """
    if not args.words:
        raise UsageError("a tree is needed")
    name, *words = args.words
    kind = args.choice(
        "--format", _FORMATS, next((f for f in _FORMATS if args.get("-o", "").endswith(f".{f}")), "tar")
    )
    commit = revisions.find(repo, name)
    seconds = repo.objects.commit(commit).time if commit else int(time.time())
    members = _members(
        repo,
        revisions.resolve(repo, name, "tree"),
        Pathspec.parse(repo, words, here=True),
        args.get("--prefix", ""),
    )
    data = (
        _zip(members, seconds) if kind == "zip" else _tar(members, seconds, commit, compressed=kind != "tar")
    )
    if "-o" in args:
        disk.replace(args.get("-o", ""), data)
    else:
        stdout.write(data)


def _members(repo: Repository, tree: str, pathspec: Pathspec, prefix: str) -> Iterator[_Member]:
    files, attributes = repo.objects.flatten(tree), Attributes(repo)
    if missing := pathspec.unmatched(files):
        raise Fatal(f"pathspec '{missing[0].typed}' did not match any files")
    folders = set()
    for path in pathspec.select(files):
        if any(attributes.of(place).get("export-ignore") for place in (path, *disk.parents(path))):
            continue
        if attributes.of(path).get("export-subst"):
            raise Unsupported(f"{path}: the attribute 'export-subst'")
        name, entry = prefix + path.removeprefix(repo.prefix), files[path]
        for folder in reversed([name] * (entry.kind == "commit") + list(disk.parents(name))):
            if folder not in folders:
                folders.add(folder)
                yield f"{folder}/", FOLDER, b""
        if entry.kind == "blob":
            data = repo.objects.content(entry)
            yield name, entry.mode, attributes.to_disk(path, data) if entry.is_regular else data


def _tar(members: Iterator[_Member], seconds: int, commit: str | None, *, compressed: bool) -> bytes:
    buffer, comment = io.BytesIO(), {"comment": commit} if commit else None
    with tarfile.open(fileobj=buffer, mode="w", pax_headers=comment) as tar:
        for name, mode, data in members:
            info = tarfile.TarInfo(name)
            info.mtime, info.uname, info.gname = seconds, "root", "root"
            info.mode = {FILE: 0o664, LINK: 0o777}.get(mode, 0o775)
            info.type = {LINK: tarfile.SYMTYPE, FOLDER: tarfile.DIRTYPE}.get(mode, tarfile.REGTYPE)
            info.linkname, info.size = (decode(data), 0) if mode == LINK else ("", len(data))
            tar.addfile(info, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), 6, mtime=0) if compressed else buffer.getvalue()


def _zip(members: Iterator[_Member], seconds: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, mode, data in members:
            info = zipfile.ZipInfo(name, max(time.gmtime(seconds)[:6], (1980, 1, 1, 0, 0, 0)))
            info.external_attr = (mode if stat.S_ISREG(mode) else mode | 0o755) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
