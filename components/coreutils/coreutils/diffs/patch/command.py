"""The command line of `patch`, and what it does to files."""

import io
import os
import re
import stat
from contextlib import suppress
from dataclasses import replace

from unixkit.attempts import failing, replacing, status_of
from unixkit.display import quote_if_needed
from unixkit.errors import CommandError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Output, encode, read_file, stdout, write_all

from coreutils.diffs.formats import Style, start_and_length
from coreutils.diffs.patch.fitting import Editor, Place
from coreutils.diffs.patch.reading import FilePatch, Hunk, read_patches

_BLANKS = re.compile(rb"[ \t]+")
_SLASHES = re.compile(r"/+")


@command(failure=2)
def patch(args: Arguments) -> int:
    """Usage: patch [OPTION]... [FILE [PATCH]]
    Apply the differences in PATCH or on standard input. The status is 1 if some didn't fit; they are saved in
    FILE.rej. There is no terminal, so every question gets its default answer.

      -i, --input=PATCH          read this patch
      -p, --strip=NUM            drop NUM leading directories from names, not all of them
      -d, --directory=DIR        work in DIR
      -R, --reverse              undo the patch
      -N, --forward              skip a patch that seems to be applied already
      -t, --batch                undo such a patch
      -f, --force                don't look for such a patch
      -F, --fuzz=NUM             disregard up to NUM lines of context at each end, not 2
      -l, --ignore-whitespace    let any run of blanks match any other
      --binary                   keep the carriage returns of a patch with CRLF headers
      --dry-run                  change nothing
      -o, --output=FILE          write the result there; - is standard output
      -r, --reject-file=FILE     save what didn't fit there; - discards it
      -E, --remove-empty-files   remove files that end up empty
      -b, --backup               keep each original as FILE.orig
      --backup-if-mismatch       do so if the patch didn't fit exactly, as is the default
      --no-backup-if-mismatch    don't
      -z, --suffix=SUFFIX        end backups with this
      -B, --prefix=PREFIX        or start them with this
      -V, --version-control=HOW  simple or never, the only kind of backup
      --verbose                  also report the hunks that fit exactly
      -s, --quiet, --silent      report only failures
      -u, --unified              the patch is unified, which is recognised anyway
      -c, --context              the patch has copied context, likewise
      -n, --normal               the patch is a normal diff, likewise
    """
    operands = args.expect(0, 2)
    args.choice("-V", ("simple", "never"))
    if (directory := args.get("-d")) is not None:
        with failing("**** Can't change to directory {}", directory):
            os.chdir(directory)
    name = operands[1] if len(operands) == 2 else args.get("-i", "-")
    with failing("**** Can't open patch file {}", name):
        data = read_file(name)
    # Read it all first, so that a malformed patch changes nothing.
    patches = list(read_patches(data, keep_cr="--binary" in args))
    if data and not patches:
        raise CommandError("**** Only garbage was found in the patch input.")
    patcher = _Patcher(args)
    outcomes = [patcher.apply(each.reversed() if "-R" in args else each) for each in patches]
    return 0 if all(outcomes) else 1


class _Patcher:
    def __init__(self, args: Arguments) -> None:
        self.args = args
        self.max_fuzz = args.integer("-F", 2, "fuzz factor")
        self.is_dry = "--dry-run" in args
        self.written: set[str] = set()  # backups and other files that this run has started

    def apply(self, patch: FilePatch) -> bool:
        if patch.is_binary:
            self._say(
                f"File {self._stripped(patch.new.name)}: git binary diffs are not supported.", always=True
            )
            return False
        source, target = self._choose_files(patch)
        if not source or not target:
            self._say(
                "can't find file to patch\nPerhaps you used the wrong -p or --strip option?", always=True
            )
            self._say("No file to patch.  Skipping patch.", always=True)
            return self._reject(patch, patch.hunks, None, "ignored")
        status = status_of(source)
        if status and not stat.S_ISREG(status.st_mode):
            self._say(f"File {source} is not a regular file -- refusing to patch", always=True)
            return self._reject(patch, patch.hunks, target, "ignored")
        original = read_file(source) if status else b""
        if problem := self._contradiction(patch, source, original, exists=bool(status)):
            if not self._reverses(problem):
                return self._reject(patch, patch.hunks, None, "ignored")
            patch = patch.reversed()
        self._announce(patch, source, target)
        editor = Editor(io.BytesIO(original).readlines(), _without_blanks if "-l" in self.args else bytes)
        if not problem and self._seems_reversed(patch, editor):
            kind = "Unreversed" if "-R" in self.args else "Reversed (or previously applied)"
            if not self._reverses(problem := f"{kind} patch detected!"):
                return self._reject(patch, patch.hunks, target, "ignored")
            patch = patch.reversed()
        rejects, is_exact = self._edit(patch, editor)
        is_whole = self._save(
            patch, source, target, editor.result(), mismatched=bool(problem) or not is_exact
        )
        return (not rejects or self._reject(patch, rejects, target, "FAILED")) and is_whole

    def _say(self, message: str, *, always: bool = False) -> None:
        if always or "-s" not in self.args:
            stdout.flush()
            write_all(2 if self.args.get("-o") == "-" else 1, encode(message + "\n"))

    def _stripped(self, name: str | None) -> str | None:
        """A name from the patch as a path here, unless it leads out of the working directory."""
        parts = _SLASHES.split(name or "")
        path = "/".join(parts[self.args.integer("-p", len(parts) - 1, "strip count") :])
        here = os.getcwd().rstrip("/") + "/"
        if not (os.path.realpath(os.path.dirname(path)) + "/").startswith(here):
            self._say(f"Ignoring potentially dangerous file name {path}", always=True)
            return None
        return path or None

    def _choose_files(self, patch: FilePatch) -> tuple[str | None, str | None]:
        """The file to read, and the one to write."""
        if self.args.operands:
            return self.args.operands[0], self.args.operands[0]
        old, new = self._stripped(patch.old.name), self._stripped(patch.new.name)
        if patch.transfer:
            return old if old and os.path.exists(old) else None, new
        names = [name for name in (old, new) if name] or [self._stripped(patch.index_name) or ""]
        candidates = [name for name in names if os.path.lexists(name)]
        if not candidates and (patch.old.absent or patch.new.absent or _only_adds(patch)):
            candidates = names
        best = min(candidates, key=lambda name: (name.count("/"), len(name)), default=None)
        return best, best

    def _contradiction(self, patch: FilePatch, path: str, original: bytes, *, exists: bool) -> str:
        if "-f" in self.args:
            return ""
        if patch.old.absent and original and _only_adds(patch):
            return f"The next patch would create the file {path},\nwhich already exists!"
        if patch.new.absent and not exists:
            return f"The next patch would delete the file {path},\nwhich does not exist!"
        return ""

    def _seems_reversed(self, patch: FilePatch, editor: Editor) -> bool:
        if not patch.hunks or "-f" in self.args:
            return False
        hunk = patch.hunks[0]
        for fuzz in self._fuzzes(hunk):
            if editor.locate(hunk, fuzz):
                return False
            if editor.locate(hunk.reversed(), fuzz):
                return True
        return False

    def _reverses(self, problem: str) -> bool:
        """Say what looks wrong, and whether the patch will be tried the other way round."""
        verb = "Ignor" if "-R" in self.args else "Assum"
        if "-t" in self.args and "-N" not in self.args:
            self._say(f"{problem}  {verb}ing -R.")
            return True
        questions = "" if "-N" in self.args else f"{verb}e -R? [n] \nApply anyway? [n] \n"
        self._say(f"{problem}  {questions}Skipping patch.", always=bool(questions))
        return False

    def _announce(self, patch: FilePatch, source: str, target: str) -> None:
        if patch.has_crlf_headers:
            self._say("(Stripping trailing CRs from patch; use --binary to disable.)")
        output = self.args.get("-o", target)
        origin = f" ({patch.transfer or 'read'} from {source})" if output != source else ""
        self._say(f"{'checking' if self.is_dry else 'patching'} file {quote_if_needed(output)}{origin}")

    def _fuzzes(self, hunk: Hunk) -> range:
        return range(min(self.max_fuzz, max(hunk.context)) + 1)

    def _edit(self, patch: FilePatch, editor: Editor) -> tuple[list[Hunk], bool]:
        """Apply the hunks. Return those that don't fit, and whether all were exactly where they said."""
        rejects, is_exact = [], True
        for number, hunk in enumerate(patch.hunks, 1):
            place = next(filter(None, (editor.locate(hunk, fuzz) for fuzz in self._fuzzes(hunk))), None)
            has_moved = place != Place(hunk.old_start, 0)
            is_exact &= not has_moved
            if has_moved or "--verbose" in self.args:
                self._say(f"Hunk #{number} {_outcome(hunk, place, editor.growth)}.")
            if place:
                editor.apply(hunk, place)
            else:
                old_start, new_start = hunk.old_start + editor.growth, hunk.new_start + editor.growth
                rejects.append(replace(hunk, old_start=old_start, new_start=new_start))
        return rejects, is_exact

    def _save(self, patch: FilePatch, source: str, target: str, data: bytes, *, mismatched: bool) -> bool:
        """Write or remove the file, and say whether that was what the patch asked for."""
        is_kept = patch.new.absent and bool(data)
        if is_kept:
            self._say(f"Not deleting file {target} as content differs from patch")
        if self.is_dry:
            return not is_kept
        if (output := self.args.get("-o")) is not None:
            self._add_to(output, data)
            return not is_kept
        status = status_of(source)
        on_mismatch = (
            self.args.last_of("--backup-if-mismatch", "--no-backup-if-mismatch") != "--no-backup-if-mismatch"
        )
        if "-b" in self.args or (mismatched and on_mismatch):
            backup = (
                self.args.get("-B", "") + target + self.args.get("-z", "" if "-B" in self.args else ".orig")
            )
            if backup not in self.written:
                self._add_to(backup, read_file(source) if status else b"")
        if not data and (patch.new.absent or "-E" in self.args):
            _remove(source)
        else:
            _replace(target, data, patch.mode or (status.st_mode if status else None))
            if patch.transfer == "renamed" and source != target:
                _remove(source)
        return not is_kept

    def _reject(self, patch: FilePatch, hunks: list[Hunk], target: str | None, verdict: str) -> bool:
        message = f"{len(hunks)} out of {len(patch.hunks)} hunk{'s' * (len(patch.hunks) != 1)} {verdict}"
        path = self.args.get("-r") or f"{self.args.get('-o') or target}.rej"
        if target and not self.is_dry and path not in ("-", "-.rej"):
            old, new = (
                (side.name and self._stripped(side.name)) or "/dev/null" for side in (patch.old, patch.new)
            )
            self._add_to(path, encode(f"--- {old}\n+++ {new}\n") + b"".join(map(_unified, hunks)))
            message += f" -- saving rejects to file {quote_if_needed(path)}"
        self._say(message, always=True)
        return False

    def _add_to(self, path: str, data: bytes) -> None:
        if path == "-":
            stdout.write(data)
            return
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with Output.create(path, append=path in self.written) as output:
            output.write(data)
        self.written.add(path)


def _without_blanks(line: bytes) -> bytes:
    return _BLANKS.sub(b" ", line.rstrip(b" \t\n"))


def _only_adds(patch: FilePatch) -> bool:
    return not any(hunk.old_start or hunk.side(b"-") for hunk in patch.hunks)


def _outcome(hunk: Hunk, place: Place | None, growth: int) -> str:
    if not place:
        return f"FAILED at {hunk.old_start + growth + 1}"
    offset = place.start - hunk.old_start
    fuzz = f" with fuzz {place.fuzz}" if place.fuzz else ""
    moved = f" (offset {offset} line{'s' * (offset != 1)})" if offset else ""
    return f"succeeded at {place.start + growth + 1}{fuzz}{moved}"


def _unified(hunk: Hunk) -> bytes:
    old, new = (
        start_and_length(range(start, start + len(hunk.side(mark))))
        for start, mark in ((hunk.old_start, b"-"), (hunk.new_start, b"+"))
    )
    body = b"".join(piece for mark, text in hunk.lines for piece in Style().lines(mark, [text]))
    return b"@@ -%s +%s @@%s\n%s" % (old, new, hunk.heading, body)


def _replace(path: str, data: bytes, mode: int | None) -> None:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with replacing(path) as draft, Output.create(draft) as output:
        output.write(data)
    if mode is not None:
        os.chmod(path, stat.S_IMODE(mode))


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
    with suppress(OSError):
        os.removedirs(os.path.dirname(path))
