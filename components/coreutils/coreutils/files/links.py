"""`ln` and `link`."""

import os
import stat

from unixkit.attempts import confirm, failing, reporting, status_of
from unixkit.display import quote
from unixkit.errors import CommandError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import stdout
from unixkit.walk import base_name, directory_name

from coreutils.files.targets import Backups, pair_with_targets


@command()
def ln(args: Arguments) -> None:
    """Usage: ln [OPTION]... TARGET [LINK_NAME]
       or: ln [OPTION]... TARGET... DIRECTORY
    Make hard links, or symbolic ones.

      -s, --symbolic              make symbolic links
      -r, --relative              with -s, point to the target from where the link is
      -f, --force                 replace what is there
      -i, --interactive           ask before replacing it
      -b                          keep it as a backup
      --backup[=METHOD]           the same: simple, numbered, existing or none
      -S, --suffix=SUFFIX         end simple backups with this, not ~
      -n, --no-dereference        LINK_NAME is the link, even if it now leads to a directory
      -T, --no-target-directory   LINK_NAME is the link, even if it is a directory
      -t, --target-directory=DIR  make the links in DIR
      -L, --logical               make hard links to what symbolic ones lead to
      -P, --physical              make hard links to symbolic ones, as is the default
      -v, --verbose               name each link
    """
    if "-r" in args and "-s" not in args:
        raise CommandError("cannot do --relative without --symbolic")
    if len(args.operands) == 1 and not args.last_of("-t", "-T"):
        args.operands.append(".")
    backups = Backups(args)
    for source, name in pair_with_targets(args, follow="-n" not in args):
        with reporting():
            _link(source, name, args, backups)


def _link(source: str, name: str, args: Arguments, backups: Backups) -> None:
    symbolic, follow = "-s" in args, args.last_of("-L", "-P") == "-L"
    if not symbolic:
        with failing("failed to access {}", source):
            if stat.S_ISDIR(os.stat(source, follow_symlinks=follow).st_mode):
                raise CommandError(f"{source}: hard link not allowed for directory")
    backup = None
    if (backups or args.last_of("-f", "-i")) and (existing := status_of(name)):
        if stat.S_ISDIR(existing.st_mode):
            raise CommandError(f"{name}: cannot overwrite directory")
        if _location(source) == _location(name) and not (symbolic and stat.S_ISLNK(existing.st_mode)):
            raise CommandError(f"{quote(source)} and {quote(name)} are the same file")
        if args.last_of("-f", "-i") == "-i" and not confirm(f"ln: replace {quote(name)}? "):
            return
        if not (backup := backups.make(name)):
            os.unlink(name)
    if "-r" in args:
        source = os.path.relpath(os.path.realpath(source), os.path.realpath(directory_name(name)))
    with failing(f"failed to create {'symbolic' if symbolic else 'hard'} link {{}}", name):
        if symbolic:
            os.symlink(source, name)
        else:
            os.link(os.path.realpath(source) if follow else source, name, follow_symlinks=False)
    if "-v" in args:
        kept = f"{quote(backup)} ~ " if backup else ""
        stdout.print(f"{kept}{quote(name)} {'->' if symbolic else '=>'} {quote(source)}")


def _location(path: str) -> tuple[str, str]:
    return os.path.realpath(directory_name(path)), base_name(path)


@command()
def link(args: Arguments) -> None:
    """Usage: link FILE NAME
    Give a file a second name.
    """
    source, name = args.expect(2, 2)
    with failing("cannot create link {} to {}", name, source):
        os.link(source, name, follow_symlinks=False)
