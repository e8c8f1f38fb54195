"""A component's documentation, from the standard `package-docs` section and from `witbox:docs`.

`witbox:docs` is the JSON `{"version": 1, "docs": {KEY: TEXT}}`. A key is `FUNC`, `FUNC(PARAM)` or
`TYPE.FIELD`, any of those after `IFACE#`, or `IFACE` alone.
"""

import json
from collections.abc import Iterator

from witbox_registry.binary import limits
from witbox_registry.binary.reader import MalformedError
from witbox_registry.binary.sections import custom_section
from witbox_registry.errors import WitboxError
from witbox_registry.wit.types import short_name, unversioned

SECTION = "witbox:docs"
VERSION = 1
_STANDARD_SECTION = "package-docs"
_STANDARD_VERSIONS = (b"\0", b"\1")


class Docs:
    def __init__(self, data: bytes) -> None:
        texts = {**dict(_standard_docs(data)), **_own_docs(data)}
        # JSON can spell lone surrogates, which nothing can print.
        self._texts = {key: text.encode(errors="replace").decode().strip() for key, text in texts.items()}
        self._fields: dict[str, set[str]] = {}
        for key, text in self._texts.items():
            self._fields.setdefault(key.rpartition("#")[2], set()).add(text)

    def of(self, interface: str, member: str = "") -> str:
        """The text for an interface, for one of its members, or with no interface for the world's member."""
        for spelling in (interface, unversioned(interface), short_name(interface)):
            if text := self._texts.get("#".join(filter(None, [spelling, member]))):
                return text
        return ""

    def of_field(self, interface: str, record: str, field: str) -> str:
        """A record that came by `use` is documented where it was declared."""
        member = f"{record}.{field}"
        elsewhere = self._fields.get(member, ())
        return self.of(interface, member) or (next(iter(elsewhere)) if len(elsewhere) == 1 else "")


def parse_section(payload: bytes, section: str) -> object:
    if len(payload) > limits.DOCS_BYTES:
        raise MalformedError(f"its {section} section is larger than {limits.DOCS_BYTES >> 20} MiB")
    try:
        return json.loads(payload)
    except (ValueError, RecursionError):
        raise MalformedError(f"its {section} section isn't JSON") from None


def _own_docs(data: bytes) -> dict[str, str]:
    payload = custom_section(data, SECTION)
    if payload is None:
        return {}
    match parse_section(payload, SECTION):
        case {"version": int(version)} if version > VERSION:
            raise WitboxError(
                f"The component's docs have format version {version}. Upgrade witbox to read it."
            )
        case {"version": 1, "docs": dict(texts)} if all(isinstance(text, str) for text in texts.values()):
            return texts
    raise MalformedError(f"its {SECTION} section doesn't map names to text")


def _standard_docs(data: bytes) -> Iterator[tuple[str, str]]:
    """Other tools own this format and extend it, so whatever isn't understood is passed over."""
    payload = custom_section(data, _STANDARD_SECTION)
    if payload is None or not payload.startswith(_STANDARD_VERSIONS):
        return
    package = parse_section(payload[1:], _STANDARD_SECTION)
    interfaces = _entries(package, "interfaces")
    for _, world in _entries(package, "worlds"):
        yield from _members("", world)
        interfaces += _entries(world, "interfaces") + _entries(world, "interface_exports")
    for name, interface in interfaces:
        yield name, _text(interface)
        yield from _members(f"{name}#", interface)


def _members(prefix: str, owner: object) -> Iterator[tuple[str, str]]:
    for name, function in _entries(owner, "funcs") + _entries(owner, "func_exports"):
        yield prefix + name, _text(function)
    for name, declared in _entries(owner, "types"):
        for field, text in _entries(declared, "items"):
            yield f"{prefix}{name}.{field}", _text(text)


def _entries(owner: object, key: str) -> list[tuple[str, object]]:
    table = owner.get(key) if isinstance(owner, dict) else None
    return [entry for entry in table.items() if len(entry[0]) <= 256] if isinstance(table, dict) else []


def _text(entry: object) -> str:
    text = entry.get("docs") if isinstance(entry, dict) else entry
    return text if isinstance(text, str) else ""
