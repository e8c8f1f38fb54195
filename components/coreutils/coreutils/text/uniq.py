"""uniq."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, compress, count, pairwise, repeat
from operator import eq, itemgetter, ne

import kernels
from unixkit.errors import UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Input, Output, stdout

from coreutils.text.common import line_end

_Keys = Callable[[list[bytes]], list[bytes]]
_Runs = tuple[list[bytes], list[int]]
"""The first line and the length of each."""

_OLD_SKIP = re.compile(r"\+[0-9]+")


def _modernize(words: list[str]) -> list[str]:
    """`+N` is the old way to write `-s N`."""
    options = words.index("--") if "--" in words else len(words)
    return [
        f"-s{word[1:]}" if _OLD_SKIP.fullmatch(word) and previous not in ("-f", "-s", "-w") else word
        for previous, word in pairwise(["", *words[:options]])
    ] + words[options:]


@command(modernize=_modernize)
def uniq(args: Arguments) -> None:
    """Usage: uniq [OPTION]... [INPUT [OUTPUT]]
    Print the first of each run of equal lines.

      -c, --count                  put the run's length before it
      -d, --repeated               only runs of two or more
      -u, --unique                 only runs of one
      -D                           print every line of the runs of two or more
          --all-repeated[=METHOD]  the same, with empty lines: none, prepend or separate
          --group[=METHOD]         print every run, with empty lines: separate, prepend, append or both
      -f, --skip-fields=N          don't compare the first N fields
      -NUM                         the same as -f NUM
      -s, --skip-chars=N           don't compare the next N bytes
      -w, --check-chars=N          compare at most N bytes
      -i, --ignore-case            take upper and lower case as equal
      -z, --zero-terminated        lines end with NUL
    """
    operands = args.expect(0, 2)
    whole_runs = "-D" in args or "--all-repeated" in args
    if "--group" in args and (whole_runs or "-c" in args or "-d" in args or "-u" in args):
        raise UsageError("--group is mutually exclusive with -c/-d/-D/-u")
    if whole_runs and "-c" in args:
        raise UsageError("printing all duplicated lines and repeat counts is meaningless")
    keys, end = _key_maker(args), line_end(args)
    with Input(args.files[0]) as source:
        output = Output.create(operands[1]) if operands[1:] not in ([], ["-"]) else stdout
        if whole_runs or "--group" in args:
            _print_whole_runs(source.line_lists(end), keys, output, args)
        elif keys is None:
            _print_equal_runs(source.line_blocks(end, terminate=True), output, args)
        elif "-c" in args or "-d" in args or "-u" in args:
            _print_counted(_count_runs(source.line_lists(end), keys), output, args)
        else:
            for lines, starts in _mark_runs(source.line_lists(end), keys):
                output.write_lines(list(compress(lines, starts)), end)
        output.flush()


def _key_maker(args: Arguments) -> _Keys | None:
    """What to compare in place of the lines themselves, if anything."""
    fields = args.integer(args.last_of("-f", "-NUM") or "-f", 0, "number of fields to skip")
    start = args.integer("-s", 0, "number of bytes to skip")
    stop = start + args.integer("-w", 0, "number of bytes to compare") if "-w" in args else None
    skip = re.compile(rb"\A(?:[ \t\n]*[^ \t\n]*){%d}" % min(fields, 1 << 16)) if fields else None

    def keys(lines: list[bytes]) -> list[bytes]:
        if skip:
            lines = list(map(skip.sub, repeat(b""), lines, repeat(1)))
        if start or stop is not None:
            lines = list(map(itemgetter(slice(start, stop)), lines))
        return list(map(bytes.upper, lines)) if "-i" in args else lines

    return keys if skip or start or stop is not None or "-i" in args else None


def _print_equal_runs(blocks: Iterator[bytes], output: Output, args: Arguments) -> None:
    end, singles, repeats, counted = line_end(args), "-d" not in args, "-u" not in args, "-c" in args
    run = (b"", 0)
    for block in chain(blocks, [b""]):
        open_line = run[0]
        finished, run = kernels.uniq(block, end, run, singles, repeats, counted)
        # If a run's length doesn't matter, its line needn't wait for its end.
        output.write(
            (finished + run[0])[len(open_line) :] if singles and repeats and not counted else finished
        )


def _mark_runs(
    blocks: Iterator[list[bytes]], keys: _Keys | None
) -> Iterator[tuple[list[bytes], Iterator[bool]]]:
    """Each block of lines, and for each line whether it starts a run."""
    previous = None
    for lines in blocks:
        compared = keys(lines) if keys else lines
        yield lines, map(ne, compared, chain([previous], compared))
        previous = compared[-1]


def _count_runs(blocks: Iterator[list[bytes]], keys: _Keys) -> Iterator[_Runs]:
    """The runs that each block finishes."""
    open_line: list[bytes] = []
    open_length: list[int] = []
    for block in blocks:
        lines, lengths = _runs_within(block, keys)
        if keys(open_line) == keys(lines[:1]):
            lines[0] = open_line[0]
            lengths[0] += open_length[0]
        else:
            yield open_line, open_length
        open_line, open_length = [lines.pop()], [lengths.pop()]
        yield lines, lengths
    yield open_line, open_length


def _runs_within(lines: list[bytes], keys: _Keys) -> _Runs:
    """Takes a step for each line that repeats."""
    compared = keys(lines)
    lengths = [1] * len(lines)
    repeats = list(compress(count(1), map(eq, compared, compared[1:])))
    if not repeats:
        return lines, lengths
    for index in reversed(repeats):
        lengths[index - 1] += lengths[index]
        lengths[index] = 0
    return list(compress(lines, lengths)), list(filter(None, lengths))


def _print_counted(runs: Iterator[_Runs], output: Output, args: Arguments) -> None:
    end = line_end(args)
    singles, repeats = "-d" not in args, "-u" not in args
    for lines, lengths in runs:
        if not (singles and repeats):
            wanted = [repeats if length > 1 else singles for length in lengths]
            lines, lengths = list(compress(lines, wanted)), list(compress(lengths, wanted))
        if "-c" in args and lines:
            labels = {length: b"%b%7d " % (end, length) for length in set(lengths)}
            pieces = lines * 2
            pieces[::2], pieces[1::2] = map(labels.__getitem__, lengths), lines
            output.write(b"".join(pieces)[1:] + end)
        else:
            output.write_lines(lines, end)


def _whole_runs(blocks: Iterator[list[bytes]], keys: _Keys | None) -> Iterator[list[bytes]]:
    run: list[bytes] = []
    for lines, marks in _mark_runs(blocks, keys):
        cuts = [*compress(count(), marks), len(lines)]
        run += lines[: cuts[0]]
        for start, stop in pairwise(cuts):
            if run:
                yield run
            run = lines[start:stop]
    if run:
        yield run


def _print_whole_runs(
    blocks: Iterator[list[bytes]], keys: _Keys | None, output: Output, args: Arguments
) -> None:
    end = line_end(args)
    if "--group" in args:
        method = args.choice("--group", ("separate", "prepend", "append", "both"), "separate")
    else:
        method = args.choice("--all-repeated", ("none", "prepend", "separate"), "none")
    printed = False
    for run in _whole_runs(blocks, keys):
        if len(run) > 1 or "--group" in args:
            if method in ("prepend", "both") or (printed and method != "none"):
                output.write(end)
            output.write_lines(run[:-1] if "-u" in args else run, end)
            printed = True
    if printed and method in ("append", "both"):
        output.write(end)
