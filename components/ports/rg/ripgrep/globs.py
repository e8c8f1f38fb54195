"""Lists of globs as .gitignore writes them."""

import re
from collections.abc import Iterable

from unixkit.errors import CommandError

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|\Z)|\*+|\[[!^]?+]?+[^]]*]|\\.|.", re.DOTALL)
_TRAILING_SPACE = re.compile(r"(?<!\\)\s+\Z")
_SIMPLE = {"**/": "(?:.*/)?", "?": "[^/]", "{": "(?:"}


class Globs:
    """The last glob that matches a path decides. One with `!` first has the opposite effect."""

    def __init__(self, lines: Iterable[tuple[str, bool]], *, strict: bool) -> None:
        """Each line comes with whether it ignores case. If not `strict`, a malformed one matches nothing."""
        sources: list[str] = []
        self._verdicts: list[bool] = []
        for line, ignores_case in reversed(list(lines)):
            glob = _TRAILING_SPACE.sub("", line)
            if not glob or glob.startswith("#"):
                continue
            try:
                source = _rule(glob.removeprefix("!"))
            except ValueError as error:
                if strict:
                    raise CommandError(f"error parsing glob '{line}': {error}") from None
                continue
            sources.append(f"((?i:{source}))" if ignores_case else f"({source})")
            self._verdicts.append(not glob.startswith("!"))
        self._match = re.compile("|".join(sources) or "(?!)", re.DOTALL).fullmatch
        self.has_positive = any(self._verdicts)

    def verdict(self, path: str, is_directory: bool) -> bool | None:
        """True if a plain glob decides, False if one with `!` does, and None if none matches."""
        match = self._match(("d" if is_directory else "f") + path)
        return self._verdicts[match.lastindex - 1] if match and match.lastindex else None


def _rule(glob: str) -> str:
    """Source that matches a relative path, after a letter that says whether it is a directory."""
    kind = "d" if glob.endswith("/") else "."
    glob = glob.removesuffix("/")
    return kind + _translate(glob.removeprefix("/") if "/" in glob else f"**/{glob}")


def _translate(glob: str) -> str:
    source, depth = "", 0
    for found in _TOKEN.finditer(glob):
        token = found[0]
        depth += token == "{"
        if token in _SIMPLE:
            source += _SIMPLE[token]
        elif token[0] == "*":
            is_whole_part = token == "**" and found.end() == len(glob) and glob[-3:-2] in "/"
            source += ".+" if is_whole_part else "[^/]*"
        elif token in ",}" and depth:
            source += "|" if token == "," else ")"
            depth -= token == "}"
        elif token[0] == "[":
            source += _bracket(token)
        else:
            source += re.escape(token[-1])
    if depth:
        raise ValueError("unclosed alternate group; missing '}'")
    return source


def _bracket(token: str) -> str:
    if token == "[":
        raise ValueError("unclosed character class; missing ']'")
    negated = token[1] in "!^"
    members = ""
    for low, high in re.findall(r"(.)(?:-(.))?", token[1 + negated : -1], re.DOTALL):
        if high and high < low:
            raise ValueError(f"invalid range; '{low}' > '{high}'")
        members += f"{re.escape(low)}-{re.escape(high or low)}"
    return f"[^/{members}]" if negated else f"[{members}]"
