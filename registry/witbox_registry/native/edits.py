"""The small changes that a recipe makes to its sources. They need no `patch` program."""

import re
from dataclasses import dataclass
from pathlib import Path

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.native.sources import relative_path
from witbox_registry.native.targets import matching


@dataclass(frozen=True)
class Edit:
    """Replaces every match of `pattern` in the files that `file` matches."""

    file: str
    pattern: re.Pattern[bytes]
    replacement: bytes
    origin: Entry

    @classmethod
    def read(cls, entry: Entry) -> "Edit":
        fields = entry.fields("file", "old", "pattern", "new")
        if ("old" in fields) == ("pattern" in fields):
            raise entry.error("give either old or pattern.")
        file, new = fields["file"].parsed(relative_path), fields["new"].text().encode()
        if "old" in fields:
            return cls(
                file, re.compile(re.escape(fields["old"].text().encode())), new.replace(b"\\", rb"\\"), entry
            )
        return cls(file, fields["pattern"].parsed(_compiled), new, entry)

    def apply(self, folder: Path) -> None:
        matches = 0
        for path in matching(folder, self.file):
            content, count = self.pattern.subn(self.replacement, path.read_bytes())
            path.write_bytes(content)
            matches += count
        if not matches:
            raise self.origin.error(f"this matches nothing in {self.file}. Update the edit, or remove it.")


def _compiled(pattern: str) -> re.Pattern[bytes]:
    try:
        return re.compile(pattern.encode(), re.MULTILINE)
    except re.error as error:
        raise WitboxError(f"this is not a regular expression: {error}.") from None
