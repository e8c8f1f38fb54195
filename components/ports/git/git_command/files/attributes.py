"""What `.gitattributes` says of a path, and the conversion of line endings that follows from it."""

import io
import os
import re
from collections.abc import Callable

from dulwich.attrs import parse_git_attributes
from unixkit.streams import decode, encode

from git_command.errors import Unsupported
from git_command.patterns import matches_path
from git_command.storage import disk
from git_command.storage.config import user_file
from git_command.storage.repository import Repository

Values = dict[str, str | bool | None]
_Rule = tuple[str, str, Values]  # The folder that it applies to, a glob, and what it sets.
_BINARY: Values = {"diff": False, "merge": False, "text": False}


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000]


def _parse(text: str | None, folder: str = "") -> list[_Rule]:
    rules = []
    for glob, raw in parse_git_attributes(io.BytesIO(encode((text or "").removeprefix("\ufeff")))):
        values: Values = {decode(k): decode(v) if isinstance(v, bytes) else v for k, v in raw.items()}
        pattern = decode(glob.removeprefix(b"/") if b"/" in glob else b"**/" + glob)
        rules.append((folder, pattern, _BINARY | values if values.get("binary") else values))
    return rules


class Attributes:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        own = os.path.expanduser(repo.config.get("core.attributesFile", user_file("attributes")))
        self._weakest = _parse(disk.read_text(own))
        self._strongest = _parse(disk.read_text(f"{repo.common_dir}/info/attributes"))
        self._rules: dict[str, list[_Rule]] = {}
        self._is_input_only = repo.config.get("core.autocrlf").lower() == "input"
        self._autocrlf = self._is_input_only or repo.config.flag("core.autocrlf")

    def _rules_in(self, folder: str) -> list[_Rule]:
        if folder not in self._rules:
            base = f"{folder}/" if folder else ""
            text = self._repo.top and disk.read_text(f"{self._repo.top}/{base}.gitattributes")
            inherited = self._rules_in(folder.rpartition("/")[0]) if folder else self._weakest
            self._rules[folder] = inherited + _parse(text, base)
        return self._rules[folder]

    def reload(self) -> None:
        self._rules.clear()

    def of(self, path: str) -> Values:
        found: Values = {}
        for folder, glob, values in self._rules_in(path.rpartition("/")[0]) + self._strongest:
            if matches_path(glob, path[len(folder) :]):
                found |= values
        return found

    def _text_rule(self, path: str) -> tuple[str | bool, Values]:
        """Whether the file is text: True, False or `auto`."""
        values = self.of(path)
        driver = values.get("filter")
        if driver and (driver == "lfs" or driver in self._repo.config.subsections("filter")):
            raise Unsupported(f"{path}: the filter '{driver}'")
        if other := next(filter(values.get, ("ident", "working-tree-encoding")), None):
            raise Unsupported(f"{path}: the attribute '{other}'")
        text = values.get("text")
        if text is None:
            return bool(values.get("eol")) or (self._autocrlf and "auto"), values
        return text, values

    def to_repository(self, path: str, data: bytes, staged: Callable[[], bytes]) -> bytes:
        """A file's content as it is stored. A file that was `staged` with CRLF is not changed unasked."""
        text, _ = self._text_rule(path)
        if not text or b"\r\n" not in data:
            return data
        if text == "auto" and (_looks_binary(data) or b"\r\n" in staged()):
            return data
        return data.replace(b"\r\n", b"\n")

    def to_disk(self, path: str, data: bytes) -> bytes:
        text, values = self._text_rule(path)
        if not text or (text == "auto" and (b"\r" in data or _looks_binary(data))):
            return data
        usual = (
            ("lf" if self._is_input_only else "crlf") if self._autocrlf else self._repo.config.get("core.eol")
        )
        return re.sub(rb"(?<!\r)\n", b"\r\n", data) if (values.get("eol") or usual) == "crlf" else data


def _looks_binary(data: bytes) -> bool:
    return b"\0" in data or data.count(b"\r") != data.count(b"\r\n")
