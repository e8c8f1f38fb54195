"""Command lines: unixkit's, with git's `--` before paths, `--no-` forms, and no abbreviations."""

import re
from collections.abc import Sequence

from unixkit.errors import UsageError
from unixkit.options import Arguments, Parser

from git_command.errors import Fatal

_POSITIONAL = re.compile(r"--(?:not|all|(?:branches|tags|remotes)(?:=.*)?)")
_MARK = "\0"


class Args(Arguments):
    """`operands` are the words before `--`, and `paths` those after it, or None without one."""

    def __init__(self, parsed: Arguments, paths: list[str] | None) -> None:
        vars(self).update(vars(parsed))
        self.operands = [word.removeprefix(_MARK) for word in parsed.operands]
        self.paths = paths

    @property
    def words(self) -> list[str]:
        """All that is not an option, on either side of `--`."""
        return self.operands + (self.paths or [])

    def any(self, *options: str) -> bool:
        return any(option in self for option in options)

    def toggle(self, option: str, default: bool) -> bool:
        """Whether `--option` came after `--no-option`, or `default` if neither was given."""
        last = self.last_of(option, f"--no-{option[2:]}")
        return default if last is None else last == option

    def number(self, option: str, default: int) -> int:
        text = self.get(option)
        if text and not re.fullmatch(r"-?[0-9]{1,18}", text):
            raise Fatal(f"'{text}': not an integer")
        return int(text) if text else default

    def take(self, least: int, most: int) -> list[str]:
        """The words, once their number has been checked."""
        if not least <= len(self.words) <= most:
            raise UsageError("too many arguments" if len(self.words) > most else "too few arguments")
        return self.words


class Options:
    """Parses the options that `help_text` declares."""

    def __init__(self, help_text: str) -> None:
        self._parser = Parser(help_text)
        declarations = " ".join(re.findall(r"(?m)^ +(-\S+(?: \S+)*)", help_text))
        self._long = set(re.findall(r"--[\w-]+", declarations))

    def parse(self, words: Sequence[str]) -> Args:
        cut = words.index("--") if "--" in words else len(words)
        before = list(words[:cut])
        if "--not" in self._long:  # These name revisions, so their place among the operands matters.
            before = [_MARK + word if _POSITIONAL.fullmatch(word) else word for word in before]
        parsed = self._parser.parse(before)
        values = {value for _, value in parsed.given}
        for word in before:
            # Otherwise an option that we lack could pass for the start of one that we have.
            if word[:2] == "--" and word.partition("=")[0] not in self._long and word not in values:
                raise UsageError(f"unrecognized option '{word}'")
        return Args(parsed, list(words[cut + 1 :]) if cut < len(words) else None)
