"""`rg`: `files` chooses what to search, `searching` finds lines in each, and a printer shows them."""

import errno
import os
import time

from unixkit.errors import CommandError, UsageError, reason
from unixkit.main import command, has_failed, report
from unixkit.options import Arguments
from unixkit.streams import Input, decode, output_detector, read_file, stdout

import witbox_guest
from ripgrep.file_types import definitions
from ripgrep.files import Files
from ripgrep.json_printer import JsonPrinter
from ripgrep.pattern import Pattern
from ripgrep.printers import LinePrinter, Printer, SummaryPrinter
from ripgrep.searching import Search, Searcher

_SUMMARIES = ("-l", "--files-without-match", "-c", "--count-matches")


@command(failure=2)
def rg(args: Arguments) -> int:
    """Usage: rg [OPTION]... PATTERN [PATH]...
      or:  rg [OPTION]... --files [PATH]...
    Print the lines that match. With no PATH, search standard input if it is a pipe or a file, and otherwise
    the working directory. Hidden and binary files are skipped, as are those that .gitignore names.

    The pattern:
      -e, --regexp=PATTERN         look for this
      -f, --file=FILE              look for the patterns in FILE
      -F, --fixed-strings          they are plain strings
      -P, --pcre2                  allow look-around and backreferences
          --engine=NAME            default, or pcre2 or auto, which are as -P
      -i, --ignore-case            take upper and lower case as equal
      -S, --smart-case             do so if the pattern has no capitals
      -s, --case-sensitive         don't
      -w, --word-regexp            match only whole words
      -x, --line-regexp            match only whole lines
      -v, --invert-match           choose the lines that don't match
      -U, --multiline              a match may span lines
          --multiline-dotall       with -U, a dot matches a newline
          --crlf                   $ also matches before a carriage return
          --no-unicode             \\w, \\d, \\s and \\b know only ASCII
      -m, --max-count=NUM          stop after NUM matching lines of each file

    The files:
          --files                  list them, and search nothing
      -g, --glob=GLOB              only those that match, or with ! first, not those
          --iglob=GLOB             the same, in either case
          --glob-case-insensitive  take every -g as --iglob
      -t, --type=TYPE              only those of this type
      -T, --type-not=TYPE          not those
          --type-add=TYPE:GLOB     add to a type; TYPE:include:A,B adds other types
          --type-clear=TYPE        empty a type
          --type-list              list the types
      -., --hidden                 also hidden ones
          --no-hidden              not those, as by default
          --no-ignore              disregard .gitignore, .ignore and .rgignore
          --ignore                 heed them, as by default
          --no-ignore-vcs          disregard git's rules
          --no-ignore-dot          disregard .ignore and .rgignore
          --no-ignore-exclude      disregard .git/info/exclude
          --no-ignore-global       disregard ~/.config/git/ignore
          --no-ignore-parent       disregard the rules of the folders above
          --no-require-git         heed .gitignore outside a repository too
          --ignore-file=FILE       also heed the rules in FILE
          --binary                 also binary files, and say only whether they match
      -a, --text                   treat binary files as text
      -u, --unrestricted           once is --no-ignore, twice adds --hidden, and three times --binary
      -L, --follow                 follow symbolic links
      -d, --max-depth, --maxdepth=NUM  go at most NUM levels down
          --max-filesize=SIZE      skip larger files
          --one-file-system        stay out of other mounts
          --sort=KEY               order by path, as by default, or by modified or accessed
          --sortr=KEY              the same, backwards
          --sort-files             order by path
      -z, --search-zip             look inside gzip files
      -E, --encoding=NAME          the files' encoding; by default UTF-8, or what a byte order mark says
          --null-data              lines end with NUL

    The output:
      -l, --files-with-matches     only the names of the files that match
          --files-without-match    only the names of the others
      -c, --count                  only how many lines match in each file
          --count-matches          only how many matches each has
          --include-zero           even if that is none
      -q, --quiet                  nothing; stop at the first match
          --json                   a JSON object for each event
      -o, --only-matching          only the matches, one to a line
      -r, --replace=TEXT           show TEXT for each match, with $1 or $name for a group; no file changes
      -A, --after-context=NUM      also NUM lines after each match
      -B, --before-context=NUM     also NUM lines before it
      -C, --context=NUM            both
          --passthru, --passthrough  also all other lines
      -n, --line-number            line numbers
      -N, --no-line-number         none, as by default
          --column                 the column of each line's first match, and line numbers
      -b, --byte-offset            offsets
      -H, --with-filename          the file's name on each line
      -I, --no-filename            no names
          --heading                the name once, above its lines
          --no-heading             on each line, as by default
          --vimgrep                a line for each match, with its file, line and column
      -0, --null                   NUL after each name
          --color=WHEN             always, ansi, never or auto
      -p, --pretty                 the same as --color=always --heading -n
          --trim                   drop the spaces that start a line
      -M, --max-columns=NUM        leave out longer lines
          --max-columns-preview    show their starts
          --context-separator=TEXT        what to print between groups, if not --
          --no-context-separator          print nothing there
          --field-match-separator=TEXT    what follows a name or number on a matching line, if not :
          --field-context-separator=TEXT  the same for other lines, if not -
          --stats                  totals at the end
          --no-messages            say nothing of files that can't be read
      -h, --help                   print this
      -V, --version                print the version

    Accepted, and with nothing to change:
      -j, --threads=NUM            there is one thread
          --no-config              no configuration file is read
          --line-buffered          lines are always passed on at once
          --mmap, --no-mmap        files are read in blocks

    The status is 0 if a line was chosen, 1 if none was, and 2 after an error.
    """
    if "--type-list" in args:
        for name, globs in sorted(definitions(args).items()):
            stdout.print(f"{name}: {', '.join(sorted(globs))}")
        return 0
    found = _list(args) if "--files" in args else _search(args)
    return 2 if has_failed() and not (found and "-q" in args) else int(not found)


def _list(args: Arguments) -> bool:
    found = False
    for path, _ in Files(args, may_read_stdin=False):
        found = True
        if "-q" in args:
            break
        stdout.print(path, end="\0" if "-0" in args else "\n")
    return found


def _search(args: Arguments) -> bool:
    started = time.perf_counter_ns()
    pattern = Pattern(_patterns(args), args)
    files, searcher = Files(args, may_read_stdin="-" not in args.all("-f")), Searcher(pattern, args)
    printer, is_the_output = _printer(args, pattern, files), output_detector()
    found = met_a_file = False
    for path, is_named in files:
        met_a_file = True
        try:
            with Input(path if is_named or path != "-" else "./-") as source:
                if is_the_output(source):
                    if is_named:
                        raise OSError(errno.EINVAL, "input file is also the output", path)
                    continue
                label = "<stdin>" if source.name == "-" else path
                found |= printer.show(Search(searcher, source, label, is_named))
        except OSError as error:
            if error.filename is None:
                raise
            report(None if "--no-messages" in args else f"{path}: {reason(error)}")
        if found and "-q" in args and not printer.counts_all:
            break
    if not met_a_file and not args.operands:
        raise CommandError("No files were searched, so a glob, a type or an ignore file left them all out.")
    printer.finish(time.perf_counter_ns() - started)
    return found


def _patterns(args: Arguments) -> list[str]:
    if "-e" not in args and "-f" not in args:
        if not args.operands:
            raise UsageError("a pattern is needed")
        return [args.operands.pop(0)]
    texts = [decode(read_file(name)).removeprefix("\ufeff") for name in args.all("-f")]
    listed = [line for text in texts if text for line in text.removesuffix("\n").split("\n")]
    return args.all("-e") + [line.removesuffix("\r") for line in listed]


def _printer(args: Arguments, pattern: Pattern, files: Files) -> Printer:
    naming = args.last_of("-H", "-I")
    is_many = len(files.roots) > 1 or os.path.isdir(files.roots[0]) or "--vimgrep" in args
    shows_names = naming == "-H" or (naming is None and is_many)
    summary = args.last_of(*_SUMMARIES)
    if "--json" in args:
        if summary:
            raise UsageError(f"--json cannot be used with {summary}")
        return JsonPrinter(args, pattern)
    if summary or "-q" in args:
        return SummaryPrinter(args, pattern, summary or "-l", shows_names=shows_names)
    return LinePrinter(args, pattern, shows_names=shows_names)


@witbox_guest.command
def main(argv: list[str]) -> int:
    return rg(argv)
