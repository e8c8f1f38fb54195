"""jq's regular expressions are Oniguruma's, in Perl's syntax. This rewrites what `re` spells differently."""

import re
import unicodedata
import warnings
from functools import cache
from itertools import groupby

_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z) | \\(?P<polarity>[pP])\{(?P<property>[^}]*)\}
      | \\x\{(?P<code>[0-9a-fA-F]+)\} | \\k<(?P<reference>\w+)>
      | \(\?(?:<(?P<name>\w+)>|'(?P<other_name>\w+)')
      | \(\?(?P<flags>[imsx]*(?:-[imsx]+)?)\) | \[:(?P<class>\^?[a-z]+):\]
      | \[\^?\]? | \\[dDsSwW]- | \\. | .""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {r"\z": r"\Z", r"\Z": r"(?=\n?\Z)", r"\R": r"(?:\r\n|[\n-\r\x85\u2028\u2029])", r"\N": r"[^\n]"}
# In Oniguruma these take in combining marks. A set of all marks is slow to compile, so they get the text's.
_WITH_MARKS = {
    r"\X": r"(?>\r\n|(?s:.)(?:\u200d.|[\U0001f3fb-\U0001f3ff{marks}])*)",
    r"\w": r"[\w{marks}]",
    r"\W": r"[^\w{marks}]",
    r"\b": r"(?:(?<=[\w{marks}])(?![\w{marks}])|(?<![\w{marks}])(?=[\w{marks}]))",
    r"\B": r"(?:(?<=[\w{marks}])(?=[\w{marks}])|(?<![\w{marks}])(?![\w{marks}]))",
}
_KNOWN_LETTERS = "aAbBdDfnrsStuvwWx"
# A name's Unicode categories, and the further characters that it takes in.
_CLASSES = {
    "alpha": ("L", ""),
    "alnum": ("L Nd", ""),
    "blank": ("Zs", "\t"),
    "cntrl": ("Cc", ""),
    "digit": ("Nd", ""),
    "graph": ("L M N P S", ""),
    "lower": ("Ll", ""),
    "print": ("L M N P S Zs", ""),
    "punct": ("P", "$+<=>^`|~"),
    "space": ("Z", "\t\n\v\f\r\x85"),
    "upper": ("Lu", ""),
    "word": ("L M Nd Pc", ""),
    "xdigit": ("", "0123456789abcdefABCDEF"),
    "ascii": ("", "".join(map(chr, range(128)))),
}
_LAST_CLASSIFIED = 0x323AF


def _category_runs() -> list[tuple[str, int, int]]:
    runs, start = [], 0
    for category, members in groupby(map(unicodedata.category, map(chr, range(_LAST_CLASSIFIED + 1)))):
        length = len(list(members))
        runs.append((category, start, start + length - 1))
        start += length
    return runs


_RUNS = _category_runs()


@cache
def _members(name: str, negated: bool) -> str:
    """The inside of a set, for a POSIX class or a Unicode category."""
    categories, extra = _CLASSES.get(name.lower(), (name.capitalize(), ""))
    spans = [(low, high) for category, low, high in _RUNS if category.startswith(tuple(categories.split()))]
    spans = sorted(spans + [(ord(character), ord(character)) for character in extra])
    if not spans:
        raise re.error(f"invalid character property name {{{name}}}")
    if negated:
        starts, ends = [0, *(high + 1 for _, high in spans)], [*(low - 1 for low, _ in spans), 0x10FFFF]
        spans = [(low, high) for low, high in zip(starts, ends, strict=True) if low <= high]
    return "".join(f"{re.escape(chr(low))}-{re.escape(chr(high))}" for low, high in spans)


_MARK = re.compile(f"[{_members('M', False)}]")


def marks_in(text: str) -> str:
    """The combining marks that `text` has, each once."""
    return "" if text.isascii() else "".join(sorted(set(_MARK.findall(text))))


def compile_pattern(pattern: str, flags: int, marks: str) -> re.Pattern[str]:
    with warnings.catch_warnings(action="ignore"):  # `re` warns of sets such as `[[a]` and `[a&&b]`.
        return re.compile(_Translation(bool(flags & re.VERBOSE), marks).of(pattern), flags)


class _Translation:
    def __init__(self, verbose: bool, marks: str) -> None:
        self._verbose, self._marks = verbose, marks
        self._in_set = False
        # For each open group, how many `(?i)` in it have become `(?i:`, to be closed with it.
        self._scoped_flags = [0]

    def of(self, pattern: str) -> str:
        return _TOKEN.sub(self._token, pattern) + self._close_flags()

    def _close_flags(self) -> str:
        count = self._scoped_flags[-1]
        return ("\n" if self._verbose and count else "") + ")" * count

    def _token(self, token: re.Match[str]) -> str:
        if token["quoted"] is not None:
            return re.escape(token["quoted"])
        if token["code"]:
            return f"\\U{int(token['code'], 16):08x}"
        if name := token["property"] or (self._in_set and token["class"]):
            members = _members(name.lstrip("^"), name.startswith("^") != (token["polarity"] == "P"))
            return members if self._in_set else f"[{members}]"
        text = token[0]
        if self._in_set and text.startswith(r"\w"):
            return r"\w" + self._marks + r"\-" * text.endswith("-")
        if not self._in_set and (text == r"\X" or (self._marks and text[:2] in _WITH_MARKS)):
            return _WITH_MARKS[text[:2]].format(marks=self._marks) + text[2:]
        if text[0] == "\\" and len(text) == 2 and text[1].isalpha() and text[1] not in _KNOWN_LETTERS:
            return _ESCAPES.get(text, "\x1b" if text == r"\e" else text[1])
        if self._in_set and text[0] == "\\" and len(text) == 3:  # As in `[\w-.]`, which is no range.
            return text[:2] + "\\-"
        if self._in_set:
            self._in_set = not text.endswith("]") or text == r"\]"
            return text
        self._in_set = text[0] == "[" and not token["class"]
        return self._outside_set(token)

    def _outside_set(self, token: re.Match[str]) -> str:
        text = token[0]
        if token["reference"]:
            return f"(?P={token['reference']})"
        if token["flags"]:
            self._verbose |= "x" in token["flags"]
            self._scoped_flags[-1] += 1
            return f"(?{token['flags']}:"
        if text == ")" and len(self._scoped_flags) > 1:
            text = self._close_flags() + ")"
            self._scoped_flags.pop()
        elif text[0] == "(" and text[-1] != ")":
            self._scoped_flags.append(0)
        name = token["name"] or token["other_name"]
        return f"(?P<{name}>" if name else text
