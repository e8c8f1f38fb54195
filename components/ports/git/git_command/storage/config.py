"""Settings. dulwich parses the files, and edits are made line by line so that comments stay."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dulwich.config import ConfigFile
from unixkit.streams import decode

from git_command.errors import Failure, Fatal
from git_command.patterns import matches_path
from git_command.storage import disk
from git_command.text import lines_of

_KEY = re.compile(r"([A-Za-z0-9-]+)(?:\.(.*))?\.([A-Za-z][A-Za-z0-9-]*)")
_HEADER = re.compile(r'\s*\[([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\]')
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "": False}


class Setting(NamedTuple):
    key: str
    value: str
    scope: str
    file: str


def canonical(key: str) -> str:
    """With the section and the name in lower case. A subsection keeps its case."""
    if not (parts := _KEY.fullmatch(key)):
        problem = "invalid key" if "." in key else "key does not contain a section"
        raise Failure(f"error: {problem}: {key}")
    return ".".join(part for part in (parts[1].lower(), parts[2], parts[3].lower()) if part is not None)


def parse_integer(key: str, value: str) -> int:
    if not (match := re.fullmatch(r"(-?[0-9]{1,18})([kmg]?)", value.lower())):
        raise Fatal(f"bad numeric config value '{value}' for '{key}'")
    return int(match[1]) << 10 * " kmg".index(match[2] or " ")


def parse_boolean(key: str, value: str) -> bool:
    if value.lower() not in _TRUTHS and not value.isdecimal():
        raise Fatal(f"bad boolean config value '{value}' for '{key}'")
    return _TRUTHS[value.lower()] if value.lower() in _TRUTHS else int(value) != 0


def user_file(name: str) -> str:
    """One of the user's files, such as `ignore`, in the folder that XDG names."""
    return f"{os.environ.get('XDG_CONFIG_HOME') or os.path.expanduser('~/.config')}/git/{name}"


def scope_files(scope: str) -> list[str]:
    """The files of the `system` or the `global` scope. The last is the one to write."""
    if chosen := os.environ.get(f"GIT_CONFIG_{scope.upper()}"):
        return [chosen]
    if scope == "global":
        return [user_file("config"), os.path.expanduser("~/.gitconfig")]
    return [] if os.environ.get("GIT_CONFIG_NOSYSTEM") else ["/etc/gitconfig"]


def override(key: str, value: str) -> None:
    """Set a value for this command and its children, as `git -c` does."""
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    os.environ[f"GIT_CONFIG_KEY_{count}"], os.environ[f"GIT_CONFIG_VALUE_{count}"] = key, value
    os.environ["GIT_CONFIG_COUNT"] = str(count + 1)


def read_settings(path: str, scope: str, git_dir: str = "") -> Iterator[Setting]:
    def is_here(glob: str) -> bool:
        glob = os.path.expanduser(glob) + ("**" if glob.endswith("/") else "")
        return matches_path(glob if glob.startswith("/") else f"**/{glob}", git_dir)

    try:
        file = ConfigFile.from_path(path, condition_matchers={"gitdir:": is_here})
    except (FileNotFoundError, NotADirectoryError):
        return
    except ValueError as error:
        raise Fatal(f"bad config file {path}: {error}") from None
    for section in file.sections():
        for name, value in file.items(section):
            key = b".".join([section[0].lower(), *section[1:], name.lower()])
            yield Setting(decode(key), decode(value), scope, path)


class Config:
    """All the settings in force, the weakest first."""

    def __init__(self, git_dir: str = "", common_dir: str = "") -> None:
        self.file = f"{common_dir}/config"
        files = [(path, scope) for scope in ("system", "global") for path in scope_files(scope)]
        files += [(self.file, "local")] if git_dir else []
        self.settings = [each for path, scope in files for each in read_settings(path, scope, git_dir)]
        if git_dir and self.flag("extensions.worktreeConfig"):
            self.settings += read_settings(f"{git_dir}/config.worktree", "worktree", git_dir)
        for number in range(int(os.environ.get("GIT_CONFIG_COUNT") or 0)):
            key, value = (os.environ.get(f"GIT_CONFIG_{part}_{number}", "") for part in ("KEY", "VALUE"))
            self.override(key, value)

    def all(self, key: str) -> list[str]:
        key = canonical(key)
        return [setting.value for setting in self.settings if setting.key == key]

    def get(self, key: str, default: str = "") -> str:
        return [default, *self.all(key)][-1]

    def flag(self, key: str, default: bool = False) -> bool:
        return parse_boolean(key, self.get(key, str(default)))

    def number(self, key: str, default: int) -> int:
        return parse_integer(key, self.get(key, str(default)))

    def subsections(self, section: str) -> list[str]:
        keys = [setting.key.partition(".") for setting in self.settings]
        return sorted({rest.rpartition(".")[0] for first, _, rest in keys if first == section} - {""})

    def override(self, key: str, value: str) -> None:
        self.settings.append(Setting(canonical(key), value, "command", ""))

    def set(self, key: str, value: str | None, *, add: bool = False) -> None:
        """Change the repository's own file. None removes the key."""
        edit(self.file, key, value, lambda _: not add)
        key = canonical(key)
        self.settings = [each for each in self.settings if add or (each.key, each.file) != (key, self.file)]
        self.settings += [] if value is None else [Setting(key, value, "local", self.file)]


def _sections(path: str) -> list[tuple[str, list[str]]]:
    """Each section's name and lines, its header first. A continued line counts as one."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in lines_of((disk.read_text(path) or "").removeprefix("\ufeff")):
        lines = sections[-1][1]
        if lines and re.search(r"(?<!\\)(?:\\\\)*\\\r?$", lines[-1]):
            lines[-1] += f"\n{line}"
        elif header := _HEADER.match(line):
            subsection = "" if header[2] is None else "." + re.sub(r"\\(.)", r"\1", header[2])
            rest = line[header.end() :]
            sections.append((header[1].lower() + subsection, [header[0], rest] if "=" in rest else [line]))
        else:
            lines.append(line)
    return sections


def _save(path: str, sections: list[tuple[str, list[str]]]) -> None:
    disk.replace(os.path.realpath(path), "".join(f"{line}\n" for _, lines in sections for line in lines))


def _header(section: str) -> str:
    name, dot, subsection = section.partition(".")
    subsection = re.sub(r'["\\]', r"\\\g<0>", subsection)
    return f'[{name} "{subsection}"]' if dot else f"[{name}]"


def _assignment(name: str, value: str) -> str:
    text = re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", "\\n").replace("\t", "\\t")
    return f'\t{name} = "{text}"' if re.search(r"[#;\r]|^ | $", text) else f"\t{name} = {text}"


def edit(path: str, key: str, value: str | None, replaces: Callable[[str], bool]) -> None:
    """Put `value`, or nothing, in place of the key's values that `replaces` accepts."""
    section, _, name = canonical(key).rpartition(".")
    old_values = (each.value for each in read_settings(path, "") if each.key == f"{section}.{name}")
    new = [] if value is None else [_assignment(key.rpartition(".")[2], value)]
    sections = _sections(path)
    own = [lines for found, lines in sections if found == section]
    for lines in own:
        kept: list[str] = []
        for line in lines:
            if re.match(rf"(?i)\s*{name}\s*(?:[=#;]|$)", line) and replaces(next(old_values, "")):
                kept, new = kept + new, []
            else:
                kept.append(line)
        lines[:] = [] if len(kept) == 1 < len(lines) else kept
    if new and own and own[-1]:
        own[-1] += new
    elif new:
        sections.append((section, [_header(key.rpartition(".")[0]), *new]))
    _save(path, sections)


def rename_section(path: str, old: str, new: str | None) -> bool:
    """Rename a section, or with None remove it, and say whether it was there."""
    sections = _sections(path)
    own = [lines for name, lines in sections if name == canonical(f"{old}.x")[:-2]]
    for lines in own:
        lines[:] = [] if new is None else [_header(new), *lines[1:]]
    if own:
        _save(path, sections)
    return bool(own)
