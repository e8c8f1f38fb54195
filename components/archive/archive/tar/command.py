"""The command line of `tar`, and the archive file itself."""

import inspect
import os
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, takewhile

from unixkit.attempts import failing, replacing, reporting
from unixkit.errors import CommandError, UsageError
from unixkit.main import has_failed, raw_command, report, warn
from unixkit.options import Arguments, Parser, parse_choice
from unixkit.streams import Input, Output, Tally, stdout, write_all

from archive.tar import filters
from archive.tar.comparing import compare
from archive.tar.creating import Packer, padded
from archive.tar.extracting import Extractor
from archive.tar.listing import Lister
from archive.tar.names import Chooser, Selection
from archive.tar.reading import Reader

_OPERATIONS = ("-c", "-x", "-t", "-d", "-r", "-u", "-A", "--delete")
_TAKE_VALUES = "bCfHINTX"
_UNHEARD_WARNINGS = (
    "no-file-changed",
    "no-file-removed",
    "no-unknown-keyword",
    "no-timestamp",
    "no-alone-zero-block",
)
_END = bytes(2 * tarfile.BLOCKSIZE)


def _tar(words: list[str]) -> int | None:
    """Usage: tar OPERATION [OPTION]... [NAME]...
    Pack files into an archive, or unpack them. The first word needs no dash: tar czf out.tgz folder.
    Compression is recognised when reading. bzip2, xz and zstd need those commands: witbox install xz.

    Operations:
      -c, --create                make an archive
      -x, --extract, --get        unpack one
      -t, --list                  list its members
      -d, --diff, --compare       say how its members differ from the files, with status 1 if any does
      -A, --catenate, --concatenate  add the members of other archives to it
      -r, --append                add files to it
      -u, --update                add those that are newer than their copies in it
      --delete                    remove members from it

    The archive:
      -f, --file=ARCHIVE          use this file, not the standard streams
      -z, --gzip, --gunzip, --ungzip  compress it with gzip
      -j, --bzip2                 with bzip2
      -J, --xz                    with xz
      --zstd                      with zstd
      -a, --auto-compress         compress it as the end of its name suggests
      -I, --use-compress-program=PROGRAM  one of those four, perhaps with options such as -9
      --force-local               a colon in its name means nothing, as is the default
      -H, --format=FORMAT         gnu, pax or ustar
      --posix                     the same as -H pax
      -b, --blocking-factor=N     pad it to a multiple of N blocks, not 20
      -i, --ignore-zeros          read on past its end, into another archive

    Names. Each switch applies to the names and exclusions after it, and has a --no- form:
      -C, --directory=DIR         work in DIR
      -T, --files-from=FILE       take names from FILE, one a line
      --verbatim-files-from       none of those is an option, as is the default
      --add-file=NAME             a name that may start with a dash
      --exclude=PATTERN           leave out what matches
      -X, --exclude-from=FILE     leave out what matches a pattern in FILE
      --exclude-vcs               leave out the files of git and its like
      --exclude-backups           leave out editors' backups and locks
      --null                      the names in -T's file end with NUL
      --no-null
      --wildcards                 names are patterns, as exclusions are
      --no-wildcards
      --wildcards-match-slash     * matches a slash, as is the default
      --no-wildcards-match-slash
      --anchored                  exclusions match from the start, as names do
      --no-anchored
      --ignore-case               match either case
      --no-ignore-case
      --recursion                 a directory brings its contents, as is the default
      --no-recursion
      --strip-components=N        drop N leading directories when unpacking
      --transform, --xform=SCRIPT  change names with s/OLD/NEW/FLAGS
      -P, --absolute-names        allow names that lead outside the working directory

    Packing:
      -h, --dereference           follow symbolic links
      --hard-dereference          store each of a file's names as a copy
      --one-file-system           stay out of other mounts
      --newer-mtime=DATE          only files modified since
      -N, --newer, --after-date=DATE  only files modified or changed since
      --owner=NAME[:ID]           store this owner
      --group=NAME[:ID]           store this group
      --numeric-owner             store and show only ids
      --mode=MODE                 change the stored permissions, as chmod would
      --mtime=DATE                store this time
      --clamp-mtime               but only in place of later ones
      --sort=ORDER                name or none; members are always in name order
      -S, --sparse                has no effect, since a sandbox's files have no holes
      --ignore-failed-read        a file that can't be read is only a warning
      --remove-files              remove the files afterwards

    Unpacking:
      -O, --to-stdout             write the contents to standard output
      --one-top-level[=DIR]       put everything in DIR, or in one that is named after the archive
      --overwrite                 replace files, as is the default
      -U, --unlink-first          remove them first, as is the default
      --no-overwrite-dir          leave the mode and time of a directory that exists
      -k, --keep-old-files        a file that exists is an error
      --skip-old-files            skip a file that exists
      --keep-newer-files          skip it unless it is older
      -m, --touch                 don't restore times
      -p, --preserve-permissions, --same-permissions  restore permissions exactly, as is the default
      --no-same-permissions       apply the umask to them
      -o, --no-same-owner         don't restore owners, of which a sandbox has only one
      --same-owner                the files belong to that one all the same
      --no-xattrs                 leave out extended attributes, of which a sandbox has none
      --no-acls                   likewise
      --no-selinux                likewise

    Listing:
      -v, --verbose               name each member; twice, or with -t, add details
      --totals                    after packing, print the archive's size on standard error
      --warning=KEYWORD           no-file-changed or another no-KEYWORD; those warnings are never given
      --full-time                 show seconds
      --utc                       show times in UTC
      --show-transformed-names, --show-stored-names  show names as they end up
    """
    words = _with_dashes(words)
    args = _PARSER.parse(words)
    if "--help" in args or "--version" in args:
        stdout.print(_HELP if "--help" in args else "tar (witbox)")
        return 0
    if sum(operation in args for operation in _OPERATIONS) != 1:
        raise UsageError(f"You must specify exactly one of {', '.join(_OPERATIONS)}")
    args.choice("--sort", ("name", "none"))
    for keyword in args.all("--warning"):
        parse_choice(keyword, _UNHEARD_WARNINGS, "--warning")
    path, selection = args.get("-f", os.environ.get("TAPE", "-")), Selection.read(_in_order(words))
    differs = False
    if args.last_of("-c", "-r", "-u", "-A"):
        _pack(path, selection, args)
    else:
        differs = _read(path, selection, args)
    if has_failed():
        warn("Exiting with failure status due to previous errors")
        return None
    return int(differs)


tar = raw_command(failure=2)(_tar)
_HELP = inspect.cleandoc(_tar.__doc__ or "")
_PARSER, _LEADING_PARSER = Parser(_HELP), Parser(_HELP, permute=False)


def _with_dashes(words: list[str]) -> list[str]:
    """In the traditional form, the first word holds letters, and their values follow it in order."""
    if not words or words[0].startswith("-"):
        return words
    options, rest = [], words[1:]
    for letter in words[0]:
        if letter in _TAKE_VALUES and not rest:
            raise UsageError(f"Old option '{letter}' requires an argument.")
        options += [f"-{letter}", rest.pop(0)] if letter in _TAKE_VALUES else [f"-{letter}"]
    return options + rest


def _in_order(words: list[str]) -> Iterator[tuple[str, str]]:
    """Options with their values, and operands as values of "", just as they were mixed."""
    while words:
        parsed = _LEADING_PARSER.parse(words)
        yield from parsed.given
        rest = parsed.operands
        is_literal = words[: len(words) - len(rest)][-1:] == ["--"]
        names = rest if is_literal else list(takewhile(lambda word: word == "-" or word[:1] != "-", rest))
        yield from (("", name) for name in names)
        words = rest[len(names) :]


def _read(path: str, selection: Selection, args: Arguments) -> bool:
    """Say whether `-d` found a difference."""
    chooser, differs = Chooser(selection), False
    with failing("{}: Cannot open", path):
        source = Input(path)
    with source:
        reader = Reader(source, filters.asked_for(args), ignore_zeros="-i" in args)
        if "-d" in args:
            differs = compare(reader, chooser, Lister(args, stdout_is_taken=False))
        elif "--delete" not in args:
            Extractor(args, reader).run(chooser)
        elif reader.is_compressed:
            raise CommandError("Cannot update compressed archives")
        elif selection.operands:
            _delete(path, reader, chooser, args)
    for name in chooser.unmatched:
        hint = "; use --wildcards to match patterns" if name.is_plain and set(name.text) & set("*?[") else ""
        report(f"{name.text}: Not found in archive{hint}")
    return differs


def _delete(path: str, reader: Reader, chooser: Chooser, args: Arguments) -> None:
    def remaining() -> Iterator[bytes]:
        for member in reader.members():
            if chooser.directory_for(member.name) is None:
                yield from _copied(member, reader)

    if path == "-":
        filters.write(stdout, _finished(remaining(), args))
    else:
        with replacing(path) as draft, Output.create(draft) as output:
            filters.write(output, _finished(remaining(), args))


def _copied(member: tarfile.TarInfo, reader: Reader) -> Iterator[bytes]:
    yield member.tobuf(tarfile.PAX_FORMAT if member.pax_headers else tarfile.GNU_FORMAT, "utf-8")
    yield from padded(reader.contents(member))


def _members_of_others(selection: Selection, archive: os.stat_result) -> Iterator[bytes]:
    for operand in selection.operands:
        with reporting(), Input(os.path.join(operand.directory, operand.text)) as source:
            if os.path.samestat(os.fstat(source.fd), archive):
                raise CommandError(f"{operand.text}: file is the archive; not added")
            reader = Reader(source)
            for member in reader.members():
                yield from _copied(member, reader)


def _pack(path: str, selection: Selection, args: Arguments) -> None:
    if "-c" in args and not selection.is_explicit:
        raise UsageError("Cowardly refusing to create an empty archive")
    compressor = filters.asked_for(args, path)
    packer = Packer(args, selection, Lister(args, stdout_is_taken=path == "-"))
    start = 0 if "-c" in args else _end_of_members(path, packer, bool(compressor))
    with failing("{}: Cannot open", path):
        fd = (
            1
            if path == "-"
            else os.open(path, os.O_WRONLY | os.O_CREAT | (0 if start else os.O_TRUNC), 0o666)
        )
    if start:
        os.lseek(fd, start, os.SEEK_SET)
    packer.archive = os.fstat(fd)
    members = _members_of_others(selection, packer.archive) if "-A" in args else packer.blocks()
    tally = Tally()
    blocks = tally.read(_finished(members, args, start))
    if compressor:
        compressor.write(blocks, fd)
    else:
        filters.write(Output(fd), blocks)
    if "--totals" in args:
        write_all(2, b"Total bytes written: %d\n" % tally.size_in)
    for node in reversed(packer.packed):
        with reporting(), suppress(FileNotFoundError):
            if node.name != ".":
                (os.rmdir if node.is_directory else os.unlink)(node.path)


def _end_of_members(path: str, packer: Packer, is_compressed: bool) -> int:
    if path == "-":
        raise UsageError("Options '-A', '-r' and '-u' need an archive file")
    with Input(path if os.path.exists(path) else os.devnull) as source:
        reader = Reader(source)
        if is_compressed or reader.is_compressed:
            raise CommandError("Cannot update compressed archives")
        for member in reader.members():
            if "-u" in packer.args:
                packer.known_times[member.name] = member.mtime
        return reader.end


def _finished(blocks: Iterator[bytes], args: Arguments, start: int = 0) -> Iterator[bytes]:
    record = args.integer("-b", 20, "blocking factor", minimum=1) * tarfile.BLOCKSIZE
    return padded(chain(blocks, [_END]), record, start)
