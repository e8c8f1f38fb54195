"""`tree`."""

import json
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from unixkit import dates, patterns
from unixkit.display import OWNER, c_escape
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Output, stdout
from unixkit.walk import Follow, Node, walk

from coreutils.files.listing import type_mark
from coreutils.text.sort.values import file_version

# Before an entry, before the last one, and beneath each of those.
_LINES = ("├── ", "└── ", "│\xa0\xa0 ", "    ")
_ASCII_LINES = ("|-- ", "`-- ", "|   ", "    ")
_SORT_FLAGS = {"-v": "version", "-t": "mtime", "-U": "none", None: "name"}


@dataclass
class _Branch:
    node: Node
    is_directory: bool
    size: int
    children: "list[_Branch]" = field(default_factory=list)


@command(failure=2, usage=1)
def tree(args: Arguments) -> int:
    """Usage: tree [OPTION]... [DIRECTORY]...
    Draw the contents of directories.

      -a               include names that start with a dot
      -d               only directories
      -L LEVEL         only this many levels
      -P PATTERN       only files that match; | separates alternatives
      -I PATTERN       leave out what matches
      --ignore-case    match either case
      --matchdirs      -P also takes all that is in a directory that matches
      --prune          leave out directories that end up empty
      -l               follow links to directories
      -f               show whole paths
      -F               mark names as ls -F does
      -Q               put names in double quotes
      -N               write odd characters as they are
      -p               show permissions
      -u               show the owner
      -g               show the group
      -s               show sizes in bytes
      -h               show sizes like 1.5K
      --du             a directory's size includes its contents
      -D               show the time of modification
      --timefmt=FORMAT  show it in this strftime format
      -v               sort numbers in names by value
      -t               sort by time, oldest first
      -U               don't sort
      --sort=WORD      name, version, size or mtime
      -r               reverse the order
      --dirsfirst      put directories before files
      --filesfirst     put files before directories
      -i               draw no lines
      --charset=NAME   ascii or utf-8
      -n               use no color, as is the default
      -J               write JSON
      -o FILE          write to FILE
      --noreport       leave out the counts at the end
    """
    drawing = _Drawing(args)
    roots = [drawing.read(path) for path in args.operands or ["."]]
    output = Output.create(args.get("-o", "")) if "-o" in args else stdout
    if "-J" in args:
        output.print(drawing.as_json([root for root in roots if root]))
    else:
        for path, root in zip(args.operands or ["."], roots, strict=True):
            for line in drawing.lines(root) if root else [f"{path}  [error opening dir]"]:
                output.print(line)
        if "--noreport" not in args:
            output.print("\n" + drawing.summary(sum(root.size for root in roots if root)))
    output.flush()
    return 0 if all(roots) else 2


class _Drawing:
    def __init__(self, args: Arguments) -> None:
        self.args = args
        self.depth = args.integer("-L", 1 << 30, "level", minimum=1)
        by_flag = _SORT_FLAGS[args.last_of("-v", "-t", "-U")]
        self.order = args.choice("--sort", ("name", "version", "size", "mtime"), by_flag)
        self.directories = self.files = 0

    def read(self, path: str) -> _Branch | None:
        """The part of the tree that is to be shown."""
        args, top = self.args, None
        open_branches: list[_Branch] = []
        follow = Follow.ALWAYS if "-l" in args else Follow.ROOTS
        for node in walk(path, lambda path, error: None, follow=follow, revisit=True):
            if not node.leaving:
                is_directory = node.is_directory or (stat.S_ISLNK(node.kind) and os.path.isdir(node.path))
                open_branches.append(_Branch(node, is_directory, node.status.st_size if self._sizes else 0))
                node.pruned = node.depth >= self.depth or not self._shows(open_branches[-1])
            if node.leaving or not node.is_directory:
                top = open_branches.pop()
                self._sort(top.children)
                is_bare = "--prune" in args and top.is_directory and not top.children
                if open_branches and self._shows(top) and not is_bare:
                    open_branches[-1].children.append(top)
                    open_branches[-1].size += top.size * ("--du" in args)
                    self.directories += top.is_directory
                    self.files += not top.is_directory
        self.directories += bool(top and top.children)
        return top if top and top.is_directory else None

    @property
    def _sizes(self) -> bool:
        return "-s" in self.args or "-h" in self.args or "--du" in self.args

    def _shows(self, branch: _Branch) -> bool:
        if not branch.node.parent:
            return True
        if (branch.node.name[0] == "." and "-a" not in self.args) or self._matches(
            "-I", branch.node, branch.is_directory
        ):
            return False
        if branch.is_directory or "-d" in self.args:
            return branch.is_directory
        if "-P" not in self.args or self._matches("-P", branch.node, False):
            return True
        return "--matchdirs" in self.args and any(
            self._matches("-P", above, True) for above in branch.node.ancestors()
        )

    def _matches(self, option: str, node: Node, is_directory: bool) -> bool:
        names = [node.name, node.name + "/"] if is_directory else [node.name]
        return any(
            patterns.matches(pattern, name, ignore_case="--ignore-case" in self.args)
            for alternatives in self.args.all(option)
            for pattern in alternatives.split("|")
            for name in names
        )

    def _sort(self, branches: list[_Branch]) -> None:
        if self.order == "version":
            branches.sort(key=lambda branch: file_version(os.fsencode(branch.node.name).decode("latin-1")))
        elif self.order == "size":
            branches.sort(key=lambda branch: -branch.node.status.st_size)
        elif self.order == "mtime":
            branches.sort(key=lambda branch: branch.node.status.st_mtime_ns // dates.SECOND)
        if "-r" in self.args:
            branches.reverse()
        if first := self.args.last_of("--dirsfirst", "--filesfirst"):
            branches.sort(key=lambda branch: branch.is_directory == (first == "--filesfirst"))

    def lines(self, root: _Branch) -> Iterator[str]:
        plain = self.args.get("--charset", "").lower() in ("ascii", "us-ascii")
        middle, last, through, blank = ("",) * 4 if "-i" in self.args else _ASCII_LINES if plain else _LINES
        pending = [(root, "", "")]
        while pending:
            branch, lead, indent = pending.pop()
            yield lead + self._details(branch) + self._name(branch.node)
            for position, child in enumerate(reversed(branch.children)):
                before, beneath = (middle, through) if position else (last, blank)
                pending.append((child, indent + before, indent + beneath))

    def _details(self, branch: _Branch) -> str:
        args, details = self.args, []
        if "-p" in args:
            details.append(stat.filemode(branch.node.status.st_mode))
        details += [OWNER.ljust(8) for option in ("-u", "-g") if option in args]
        if self._sizes:
            details.append(self._size(branch.size))
        if template := args.get("--timefmt"):
            details.append(dates.format_time(template, branch.node.status.st_mtime_ns))
        elif "-D" in args:
            details.append(dates.listing_time(branch.node.status.st_mtime_ns))
        return f"[{' '.join(details)}]  " if details else ""

    def _size(self, size: int) -> str:
        if "-h" not in self.args:
            return f"{size:11}"
        power = (size.bit_length() - 1) // 10
        if power < 1:
            return f"{size:4}"
        scaled = size / 1024**power
        return f"{scaled:3.{0 if scaled >= 10 else 1}f}{' KMGTPE'[power]}"

    def _name(self, node: Node) -> str:
        name = self._quoted(node.name if node.parent and "-f" not in self.args else node.path)
        if node.parent and node.kind != stat.S_IFREG and os.path.islink(node.path):
            name += " -> " + self._quoted(os.readlink(node.path))
        if "-F" in self.args and "-d" not in self.args and os.path.exists(node.path):
            name += type_mark(os.stat(node.path).st_mode)
        return name

    def _quoted(self, name: str) -> str:
        shown = name if "-N" in self.args or name.isprintable() else c_escape(name)
        return f'"{shown}"' if "-Q" in self.args else shown

    def summary(self, size: int) -> str:
        used = f"{self._size(size)}{'' if '-h' in self.args else ' bytes'} used in " * ("--du" in self.args)
        files = f", {self.files} file{'s' * (self.files != 1)}" * ("-d" not in self.args)
        return f"{used}{self.directories} director{'y' if self.directories == 1 else 'ies'}{files}"

    def as_json(self, roots: list[_Branch]) -> str:
        document: list[dict[str, Any]] = []
        pending = [(root, document) for root in reversed(roots)]
        while pending:
            branch, siblings = pending.pop()
            node = branch.node
            kind = "link" if stat.S_ISLNK(node.kind) else "directory" if node.is_directory else "file"
            item: dict[str, Any] = {
                "type": kind,
                "name": node.name if node.parent and "-f" not in self.args else node.path,
            }
            if kind == "link":
                item["target"] = os.readlink(node.path)
            if self._sizes:
                item["size"] = branch.size
            siblings.append(item)
            pending += [(child, item.setdefault("contents", [])) for child in reversed(branch.children)]
        if "--noreport" not in self.args:
            document.append({"type": "report", "directories": self.directories, "files": self.files})
        return json.dumps(document, ensure_ascii=False, indent=None if "-i" in self.args else 2)
