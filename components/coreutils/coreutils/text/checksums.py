"""md5sum and its kin, shasum, cksum and sum."""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Callable
from functools import partial

from unixkit.errors import UsageError
from unixkit.main import Command, command, for_each_input, report, warn
from unixkit.options import Arguments
from unixkit.streams import Input, decode, stdout

_ALGORITHMS: dict[str, Callable[[], "hashlib._Hash | hashlib.blake2b"]] = {
    "MD5": hashlib.md5,
    "SHA1": hashlib.sha1,
    "SHA224": hashlib.sha224,
    "SHA256": hashlib.sha256,
    "SHA384": hashlib.sha384,
    "SHA512": hashlib.sha512,
    "BLAKE2b": hashlib.blake2b,
}
_PLAIN_LINE = re.compile(r"\s*(?P<escaped>\\?)(?P<digest>[0-9a-fA-F]+)[ \t][ *]?(?P<name>[^\0]+)")
_TAGGED_LINE = re.compile(
    r"\s*(?P<escaped>\\?)(?P<tag>\w+) ?\((?P<name>[^\0]*)\) ?= ?(?P<digest>[0-9a-fA-F]+)"
)
_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r"})
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_PROBLEMS = {
    "malformed": ("line is improperly formatted", "lines are improperly formatted"),
    "FAILED open or read": ("listed file could not be read", "listed files could not be read"),
    "FAILED": ("computed checksum did NOT match", "computed checksums did NOT match"),
}
_COMMON_OPTIONS = """
      -c, --check           read sums from the files, and check them
          --ignore-missing  with -c, pass over the files that don't exist
          --quiet           with -c, don't print OK
          --status          with -c, print nothing
          --strict          with -c, fail if a line is malformed
      -w, --warn            with -c, name the malformed lines
          --tag             print lines of the form ALGORITHM (FILE) = SUM
      -b, --binary          mark each name with *
      -t, --text            don't, as by default
      -z, --zero            end each line with NUL, and don't escape names
    """


def digest_command(name: str, algorithm: str) -> Command:
    def run(args: Arguments) -> None:
        _print_or_check(args, algorithm, tagged="--tag" in args)

    run.__doc__ = f"""Usage: {name} [OPTION]... [FILE]...
    Print or check each file's {algorithm} sum.
    {_COMMON_OPTIONS}"""
    return command()(run)


def _shasum(args: Arguments) -> None:
    bits = args.get("-a", "" if "-c" in args else "1")
    if bits and f"SHA{bits}" not in _ALGORITHMS:
        raise UsageError("Unrecognized algorithm")
    _print_or_check(args, f"SHA{bits}", tagged="--tag" in args)


_shasum.__doc__ = f"""Usage: shasum [OPTION]... [FILE]...
    Print or check each file's SHA sum.

      -a, --algorithm=BITS  1, as by default, 224, 256, 384 or 512; -c can tell which{_COMMON_OPTIONS}"""
_shasum.__doc__ = _shasum.__doc__.replace("    --quiet", "-q, --quiet").replace(
    "    --status", "-s, --status"
)
shasum = command()(_shasum)


def _cksum(args: Arguments) -> None:
    tags = {tag.lower(): tag for tag in _ALGORITHMS}
    algorithm = args.choice("-a", ("crc", "bsd", "sysv", *tags), "crc")
    if algorithm in tags or "-c" in args:
        _print_or_check(args, tags.get(algorithm, ""), tagged="--untagged" not in args)
    else:
        _print_simple_sums(args, {"crc": _crc, "bsd": _bsd_sum, "sysv": _system_v_sum}[algorithm])


_cksum.__doc__ = f"""Usage: cksum [OPTION]... [FILE]...
    Print each file's CRC and size, or another sum.

      -a, --algorithm=NAME  crc, bsd, sysv, md5, sha1, sha224, sha256, sha384, sha512 or blake2b
          --untagged        print lines of the form SUM  FILE{_COMMON_OPTIONS}"""
cksum = command()(_cksum)


@command()
def sum_(args: Arguments) -> None:
    """Usage: sum [OPTION]... [FILE]...
    Print each file's 16-bit sum and its size in blocks.

      -r          use BSD's sum and blocks of 1024 bytes, as by default
      -s, --sysv  use System V's sum and blocks of 512 bytes
    """
    _print_simple_sums(args, _system_v_sum if args.last_of("-r", "-s") == "-s" else _bsd_sum)


def _print_simple_sums(args: Arguments, summarize: Callable[[Input], str]) -> None:
    for_each_input(
        args.files,
        lambda source: stdout.print(summarize(source) + (f" {source.name}" if args.operands else "")),
    )


def _crc(source: Input) -> str:
    """POSIX's CRC is zlib's with the bits of everything in the other order."""
    crc, size = 0xFFFFFFFF, 0
    for block in source.blocks():
        crc = zlib.crc32(block.translate(_REVERSED_BITS), crc)
        size += len(block)
    crc = zlib.crc32(size.to_bytes((size.bit_length() + 7) // 8, "little").translate(_REVERSED_BITS), crc)
    return f"{int(f'{crc:032b}'[::-1], 2)} {size}"


def _bsd_sum(source: Input) -> str:
    total = size = 0
    for block in source.blocks():
        for byte in block:
            total = ((total >> 1) + ((total & 1) << 15) + byte) & 0xFFFF
        size += len(block)
    return f"{total:05} {-(-size // 1024):5}"


def _system_v_sum(source: Input) -> str:
    total = size = 0
    for block in source.blocks():
        total = (total + sum(block)) & 0xFFFFFFFF
        size += len(block)
    return f"{sum(divmod(sum(divmod(total, 1 << 16)), 1 << 16))} {-(-size // 512)}"


def _digest(source: Input, algorithm: str) -> str:
    hasher = _ALGORITHMS[algorithm]()
    for block in source.blocks():
        hasher.update(block)
    return hasher.hexdigest()


def _print_or_check(args: Arguments, algorithm: str, *, tagged: bool) -> None:
    if "-c" in args:
        return for_each_input(args.files, partial(_check, algorithm=algorithm, args=args))
    for option in ("--ignore-missing", "--quiet", "--status", "--strict", "--warn"):
        if option in args:
            raise UsageError(f"the {option} option is meaningful only when verifying checksums")
    mark = "*" if args.last_of("-b", "-t") == "-b" else " "

    def show(source: Input) -> None:
        digest = _digest(source, algorithm)
        name = source.name if "-z" in args else source.name.translate(_ESCAPES)
        line = f"{algorithm} ({name}) = {digest}" if tagged else f"{digest} {mark}{name}"
        stdout.print(line if name == source.name else "\\" + line, end="\0" if "-z" in args else "\n")

    return for_each_input(args.files, show)


def _check(listing: Input, algorithm: str, args: Arguments) -> None:
    verbosity = args.last_of("--status", "--quiet", "-w")
    outcomes: Counter[str] = Counter()
    for number, line in enumerate(listing.lines(), 1):
        text = decode(line).removesuffix("\r")
        if not text or text.startswith("#"):
            continue
        entry = _parse_entry(text, algorithm)
        if entry is None:
            outcomes["malformed"] += 1
            if verbosity == "-w":
                warn(f"{listing.name}: {number}: improperly formatted {algorithm} checksum line")
            continue
        name = entry[0]
        outcome = _verify(*entry, ignore_missing="--ignore-missing" in args)
        outcomes[outcome] += 1
        if verbosity != "--status" and outcome != "missing" and (outcome, verbosity) != ("OK", "--quiet"):
            shown = "\\" + name.translate(_ESCAPES) if "\n" in name else name
            stdout.print(f"{shown}: {outcome}")
    if outcomes.total() == outcomes["malformed"]:
        return report(f"{listing.name}: no properly formatted checksum lines found")
    for problem, (one, many) in _PROBLEMS.items():
        if (times := outcomes[problem]) and verbosity != "--status":
            warn(f"WARNING: {times} {one if times == 1 else many}")
    if "--ignore-missing" in args and not outcomes["OK"] and verbosity != "--status":
        warn(f"{listing.name}: no file was verified")
    if not outcomes["OK"] or outcomes["FAILED"] or (outcomes["malformed"] and "--strict" in args):
        report()
    return None


def _parse_entry(text: str, algorithm: str) -> tuple[str, str, str] | None:
    """A line's file, algorithm and digest. With no `algorithm`, the line may name any.

    With `SHA`, the digest's length says which.
    """
    match = _TAGGED_LINE.fullmatch(text) or _PLAIN_LINE.fullmatch(text)
    if not match:
        return None
    if algorithm == "SHA":
        algorithm += {40: "1"}.get(len(match["digest"]), str(4 * len(match["digest"])))
    named = match.groupdict().get("tag", algorithm)
    if named not in _ALGORITHMS or algorithm not in ("", named):
        return None
    if len(match["digest"]) != 2 * _ALGORITHMS[named]().digest_size:
        return None
    name = match["name"]
    if match["escaped"]:
        name = "\\".join(part.replace(r"\n", "\n").replace(r"\r", "\r") for part in name.split(r"\\"))
    return name, named, match["digest"].lower()


def _verify(name: str, algorithm: str, digest: str, *, ignore_missing: bool) -> str:
    try:
        with Input(name) as source:
            return "OK" if _digest(source, algorithm) == digest else "FAILED"
    except OSError as error:
        if ignore_missing and isinstance(error, FileNotFoundError):
            return "missing"
        report(error)
        return "FAILED open or read"
