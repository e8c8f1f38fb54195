"""`rm`, `rmdir` and `unlink`."""

import errno
import os
import stat

from unixkit.attempts import confirm, failing
from unixkit.display import quote
from unixkit.errors import reason
from unixkit.main import command, report
from unixkit.modes import kind_name
from unixkit.options import Arguments
from unixkit.streams import stdout
from unixkit.walk import Node, directory_name, walk

from coreutils import batching

_WHEN_TO_ASK = {"-f": "never", "-i": "always", "-I": "once"}
_WHEN_WORDS = {when: when for when in _WHEN_TO_ASK.values()} | {
    "no": "never",
    "none": "never",
    "yes": "always",
}
_MANY_OPERANDS = 3


@command()
def rm(args: Arguments) -> None:
    """Usage: rm [OPTION]... [FILE]...
    Remove files.

      -r, -R, --recursive   remove directories and all that they hold
      -d, --dir             remove empty directories
      -f, --force           accept missing files, and never ask
      -i                    ask about each file
      -I                    ask once, for more than three files or with -r
      --interactive[=WHEN]  never, once or always
      -v, --verbose         name each file that is removed
      --one-file-system     stay out of other mounts
      --preserve-root       refuse to remove /, as is the default
      --no-preserve-root    allow that
    """
    flag = args.last_of(*_WHEN_TO_ASK, "--interactive") or "-f"
    asking = _WHEN_TO_ASK.get(flag) or _WHEN_WORDS[args.choice(flag, _WHEN_WORDS, "always")]
    operands = args.expect(0 if "-f" in args else 1)
    if asking == "once" and ("-r" in args or len(operands) > _MANY_OPERANDS):
        plural, how = "s" * (len(operands) != 1), " recursively" * ("-r" in args)
        if not confirm(f"rm: remove {len(operands)} argument{plural}{how}? "):
            return
    remover = _Remover(args, ask=asking == "always")
    for path in operands:
        remover.remove_tree(path)


class _Remover:
    def __init__(self, args: Arguments, *, ask: bool) -> None:
        self.args, self.ask, self.verbose = args, ask, "-v" in args
        self.kept: set[Node] = set()  # directories that can't become empty

    def remove_tree(self, root: str) -> None:
        batch = None if self.ask or self.verbose else batching.unlink
        for node in walk(root, self._report, revisit=True, batch=batch):
            if node.is_directory and not node.leaving:
                if not self._may_enter(node):
                    node.pruned = True
                    self._keep(node)
            elif node not in self.kept:
                self._remove(node)

    def _may_enter(self, node: Node) -> bool:
        args, name = self.args, quote(node.path)
        if "-r" not in args and "-d" not in args:
            report(f"cannot remove {name}: Is a directory")
        elif node.name in (".", ".."):
            report(f"refusing to remove '.' or '..' directory: skipping {name}")
        elif not node.parent and "--no-preserve-root" not in args and os.path.realpath(node.path) == "/":
            report(
                f"it is dangerous to operate recursively on {name}\nuse --no-preserve-root to override this"
            )
        elif "--one-file-system" in args and node.parent and node.status.st_dev != node.parent.status.st_dev:
            report(f"skipping {name}, since it's on a different device")
        elif "-r" not in args:
            node.pruned = True
            return True
        else:
            return not (self.ask and os.listdir(node.path)) or confirm(f"rm: descend into directory {name}? ")
        return False

    def _remove(self, node: Node) -> None:
        if self.ask and not confirm(f"rm: remove {kind_name(node.status)} {quote(node.path)}? "):
            self._keep(node)
            return
        try:
            (os.rmdir if node.kind == stat.S_IFDIR else os.unlink)(node.path)
        except OSError as error:
            self._report(node.path, error)
            self._keep(node)
        else:
            if self.verbose:
                stdout.print(f"removed {'directory ' * node.is_directory}{quote(node.path)}")

    def _keep(self, node: Node) -> None:
        self.kept.update([node] if node.is_directory else [], node.ancestors())

    def _report(self, path: str, error: OSError) -> None:
        if "-f" not in self.args or error.errno not in (errno.ENOENT, errno.ENOTDIR):
            report(f"cannot remove {quote(path)}: {reason(error)}")


@command()
def rmdir(args: Arguments) -> None:
    """Usage: rmdir [OPTION]... DIRECTORY...
    Remove empty directories.

      -p, --parents               then remove each parent that the path names
      --ignore-fail-on-non-empty  leave a directory that isn't empty, without complaint
      -v, --verbose               name each directory
    """
    for path in args.expect(1):
        while True:
            if "-v" in args:
                stdout.print(f"rmdir: removing directory, {quote(path)}")
            try:
                os.rmdir(path)
            except OSError as error:
                if error.errno != errno.ENOTEMPTY or "--ignore-fail-on-non-empty" not in args:
                    report(f"failed to remove {quote(path)}: {reason(error)}")
                break
            if "-p" not in args or "/" not in path.rstrip("/"):
                break
            path = directory_name(path)


@command()
def unlink(args: Arguments) -> None:
    """Usage: unlink FILE
    Remove one file.
    """
    (path,) = args.expect(1, 1)
    with failing("cannot unlink {}", path):
        os.unlink(path)
