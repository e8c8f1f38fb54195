"""ripgrep's regular expressions, which are close enough to Perl's for grep's engine to run them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unixkit import perl
from unixkit.errors import CommandError
from unixkit.matcher import Matcher
from unixkit.options import Arguments

_TOKEN = re.compile(
    r"\\[pPx]\{\w*\}|\\[pP]\w|\\x\w\w|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]])*\]|\(\?(?:<?[=!]|P?<\w+>)|.",
    re.DOTALL,
)
_NEEDS_PERL = re.compile(r"\(\?<?[=!]|\\[1-9K]")
_SET_OPERATION = re.compile(r"\[.+(?:&&|--|~~)[\[\\\w]")
_NEWLINES = ("\n", r"\n", r"\x0a", r"\x0A")
_MAY_SPAN_LINES = re.compile(r"\n|\\[nsWDAzpPRx]|\[\^|\[:|\(\?[a-z]*s")
_LEADING_FLAGS = re.compile(r"\(\?([imsx]+)\)")
_WORD_EDGES = {r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}
_REFERENCE = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))", re.ASCII)


class Span(NamedTuple):
    """Where a match lies in the lines that hold it."""

    start: int
    end: int
    match: re.Match[str]


class Pattern:
    """All of the command line's patterns as one."""

    def __init__(self, patterns: list[str], args: Arguments) -> None:
        self.line_end = "\0" if "--null-data" in args else "\n"
        sources = [re.escape(text) if "-F" in args else text for text in patterns]
        source = self._joined([self._checked(text, args) for text in sources])
        self.spans_lines = "-U" in args and (
            "--multiline-dotall" in args or bool(_MAY_SPAN_LINES.search(source))
        )
        case = args.last_of("-i", "-S", "-s")
        ignore_case = case == "-i" or (case == "-S" and not _has_capitals(sources))
        whole = args.last_of("-w", "-x")
        if whole == "-x":
            source = f"^(?:{source})" + (r"(?=\r?$)" if "--crlf" in args else "$")
        if self.spans_lines or self.line_end == "\0":
            source = ("(?ms)" if "--multiline-dotall" in args else "(?m)") + source
        around = (r"(?<!\w)", r"(?!\w)") if whole == "-w" else ("", "")
        unicode = "--no-unicode" not in args
        try:
            self._compiled = perl.compile([source], *around, ignore_case, unicode=unicode)
        except CommandError as error:
            raise _parse_error("|".join(patterns), str(error)) from None
        self.lines = Matcher(
            [source],
            "-P",
            ignore_case=ignore_case,
            whole_words=whole == "-w",
            whole_lines=False,
            end=self.line_end,
            unicode=unicode,
        )

    def spans(self, text: str) -> Iterator[Span]:
        """The matches, but for an empty one right after another."""
        previous_end = -1
        for match in self._compiled.finditer(text):
            if match.end() != previous_end:
                yield Span(perl.start_of(match), match.end(), match)
            previous_end = match.end()

    def _checked(self, source: str, args: Arguments) -> str:
        is_perl = (
            "-P" in args or args.choice("--engine", ("default", "pcre2", "auto"), "default") != "default"
        )
        tokens = _TOKEN.findall(source)
        if not is_perl and any(map(_NEEDS_PERL.fullmatch, tokens)):
            raise _parse_error(source, "look-around and backreferences need the --pcre2 flag (or -P)")
        if not is_perl and any(map(_SET_OPERATION.match, tokens)):
            raise _parse_error(source, "&&, -- and ~~ between sets are not supported")
        if "-U" not in args and self.line_end == "\n" and not is_perl and set(tokens) & {*_NEWLINES, "\\\n"}:
            raise CommandError("the literal '\\n' is not allowed in a regex without --multiline (or -U)")
        spellings = ({} if is_perl else _WORD_EDGES) | ({"$": r"(?=\r?$)"} if "--crlf" in args else {})
        return "".join(spellings.get(token, token) for token in tokens)

    @staticmethod
    def _joined(sources: list[str]) -> str:
        if len(sources) == 1:
            return sources[0]
        groups = []
        for source in sources:  # One pattern's flags must not reach the others.
            flags = _LEADING_FLAGS.match(source)
            groups.append(f"(?{flags[1]}:{source[flags.end() :]})" if flags else f"(?:{source})")
        return "|".join(groups) or "(?!)"


def expand(template: str, match: re.Match[str]) -> str:
    """A replacement's text. A group that doesn't exist, or took no part, stands for nothing."""

    def group(reference: re.Match[str]) -> str:
        name = reference[2] or reference[3]
        try:
            return reference[1] or match[int(name) if name.isdecimal() else name] or ""
        except IndexError:
            return ""

    return _REFERENCE.sub(group, template)


def _has_capitals(sources: list[str]) -> bool:
    tokens = [token for source in sources for token in _TOKEN.findall(source) if token[0] not in "\\("]
    return any(char.isupper() for token in tokens for char in re.sub(r"\\.", "", token))


def _parse_error(pattern: str, problem: str) -> CommandError:
    return CommandError(f"regex parse error:\n    {pattern}\nerror: {problem}")
