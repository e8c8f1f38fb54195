"""`du`."""

import os
import stat
from dataclasses import dataclass

from unixkit import dates, patterns
from unixkit.attempts import report_unreadable
from unixkit.display import Scale, disk_usage, quote
from unixkit.errors import UsageError
from unixkit.main import command, report
from unixkit.options import Arguments, parse_choice, parse_size
from unixkit.streams import read_file, split_lines, stdout
from unixkit.walk import Follow, Node, walk

from coreutils import batching
from coreutils.files.listing import TIME_FIELDS, chosen_scale

_UNITS = {"-b": 1, "-k": 1 << 10, "-m": 1 << 20}
_TIME_STYLES = {"full-iso": dates.FULL_ISO, "long-iso": "%Y-%m-%d %H:%M", "iso": "%Y-%m-%d"}


@command()
def du(args: Arguments) -> None:
    """Usage: du [OPTION]... [FILE]...
    Sum the space that each directory takes, in KiB. A file takes a whole number of 4 KiB blocks.

      -a, --all                   list files too
      -s, --summarize             list only the operands
      -d, --max-depth=N           list only N levels below them
      -t, --threshold=SIZE        list only what is this large, or if negative, this small
      -c, --total                 add a grand total
      -S, --separate-dirs         leave subdirectories out of a directory's size
      -h, --human-readable        sizes like 1.5K and 23M
      --si                        the same, in powers of 1000
      -B, --block-size=SIZE       sizes in this unit
      -k                          in KiB
      -m                          in MiB
      -b, --bytes                 like --apparent-size -B 1
      --apparent-size             count lengths, not blocks
      --inodes                    count files
      -l, --count-links           count a file once for each of its names
      -L, --dereference           follow all links
      -H, -D, --dereference-args  follow the links that are operands
      -P, --no-dereference        follow none, as is the default
      -x, --one-file-system       stay out of other mounts
      --exclude=PATTERN           leave out what matches
      -X, --exclude-from=FILE     leave out what matches a pattern in FILE
      --files0-from=FILE          take the operands from FILE, each ended by NUL
      --time[=WORD]               show the latest modification too, or the latest atime or ctime
      --time-style=STYLE          full-iso, long-iso, iso or +FORMAT
      -0, --null                  end each line with NUL
    """
    if "-s" in args and ("-a" in args or args.integer("-d", 0, "maximum depth")):
        raise UsageError("cannot both summarize and show more entries")
    roots = args.operands or ["."]
    if (source := args.get("--files0-from")) is not None:
        args.expect(0, 0)
        roots = [os.fsdecode(name) for name in split_lines(read_file(source), b"\0")]
    counter, total = _Counter(args), _Sum()
    for root in roots:
        total.add(counter.count(root))
    if "-c" in args:
        counter.show(total.size, total.latest, "total")


@dataclass
class _Sum:
    size: int = 0
    latest: int = 0
    in_subdirectories: int = 0

    def add(self, other: "_Sum") -> None:
        self.size += other.size
        self.latest = max(self.latest, other.latest)


class _Counter:
    def __init__(self, args: Arguments) -> None:
        self.args = args
        unit = args.last_of(*_UNITS, "-h", "--si", "-B")
        self.scale = Scale(_UNITS[unit]) if unit in _UNITS else chosen_scale(args, 1024, "DU_BLOCK_SIZE")
        if "--inodes" in args and not self.scale.human:
            self.scale = Scale(1)
        self.time_field = TIME_FIELDS[args.choice("--time", TIME_FIELDS, "mtime")]
        self.follow = Follow((args.last_of("-P", "-H", "-L") or "-P")[1])
        self.depth = 0 if "-s" in args else args.integer("-d", 1 << 30, "maximum depth")
        threshold = args.get("-t", "0")
        self.threshold = parse_size(threshold.removeprefix("-"), "threshold") * (
            -1 if threshold[:1] == "-" else 1
        )
        listed = [os.fsdecode(line) for name in args.all("-X") for line in split_lines(read_file(name))]
        self.excluded = args.all("--exclude") + listed
        style = args.get("--time-style", "long-iso")
        self.time_format = (
            style[1:] if style[:1] == "+" else _TIME_STYLES[parse_choice(style, _TIME_STYLES, "--time-style")]
        )
        self.apparent = "-b" in args or "--apparent-size" in args
        self.inodes, self.one_file_system = "--inodes" in args, "-x" in args
        self.seen: set[tuple[int, int]] = set()

    def count(self, root: str) -> _Sum:
        sums = [_Sum()]  # one for each directory that is open
        skipped = None
        for node in walk(root, report_unreadable, follow=self.follow, revisit=True, batch=batching.examine):
            if node is skipped:
                continue
            if self.follow is Follow.ALWAYS and stat.S_ISLNK(node.kind):
                report(f"cannot access {quote(node.path)}")
                continue
            if node.leaving:
                found = sums.pop()
                sums[-1].in_subdirectories += found.size
            elif self._counts(node, status := node.status):
                found = _Sum(self._size(status), getattr(status, self.time_field))
                if node.is_directory:
                    sums.append(found)
                    continue
            else:
                node.pruned, skipped = True, node
                continue
            sums[-1].add(found)
            if node.depth <= self.depth:
                self._list(node, found)
        return sums[0]

    def _counts(self, node: Node, status: os.stat_result) -> bool:
        if self.excluded and any(
            patterns.matches(form, node.path)
            for pattern in self.excluded
            for form in (pattern, f"*/{pattern}")
        ):
            return False
        if self.one_file_system and node.parent and status.st_dev != node.parent.status.st_dev:
            return False
        identity = (status.st_dev, status.st_ino)
        is_new = identity not in self.seen
        self.seen.add(identity)
        return is_new or "-l" in self.args

    def _size(self, status: os.stat_result) -> int:
        return 1 if self.inodes else status.st_size if self.apparent else disk_usage(status)

    def _list(self, node: Node, found: _Sum) -> None:
        if node.is_directory or not node.parent or "-a" in self.args:
            size = found.size - found.in_subdirectories * ("-S" in self.args)
            if size >= self.threshold if self.threshold >= 0 else size <= -self.threshold:
                self.show(size, found.latest, node.path)

    def show(self, size: int, latest: int, name: str) -> None:
        time = dates.format_time(self.time_format, latest) + "\t" if "--time" in self.args else ""
        stdout.print(f"{self.scale(size)}\t{time}{name}", "\0" if "-0" in self.args else "\n")
