"""The `witbox:forms` section, which says what a function's values mean where WIT has no type for it.

It is the JSON `{"version": 1, "functions": {FUNCTION: {PATH: FORM}}}`. docs/values.md has the details.
"""

import json
from collections.abc import Mapping

from witbox_registry.binary.docs import parse_section
from witbox_registry.binary.reader import MalformedError
from witbox_registry.binary.sections import custom_section, with_custom_section
from witbox_registry.errors import WitboxError
from witbox_registry.wit import types

_SECTION = "witbox:forms"
_VERSION = 1
_FORMS = ("date", "datetime", "decimal", "json", "json-object", "map", "path", "time", "union", "uuid")


def with_forms(component: bytes, functions: Mapping[str, Mapping[str, str]]) -> bytes:
    """The component gets the section only if it has something to say."""
    if not (used := {name: forms for name, forms in functions.items() if forms}):
        return component
    payload = json.dumps({"version": _VERSION, "functions": used}, separators=(",", ":"))
    return with_custom_section(component, _SECTION, payload.encode())


def read_forms(component: bytes) -> dict[str, types.Forms]:
    """By the name of a function that the world itself exports."""
    if (payload := custom_section(component, _SECTION)) is None:
        return {}
    match parse_section(payload, _SECTION):
        case {"version": int(version)} if version > _VERSION:
            raise WitboxError(
                f"The component's {_SECTION} section has format version {version}. Upgrade witbox to read it."
            )
        case {"version": 1, "functions": dict(functions)} if all(map(_is_table_of_forms, functions.values())):
            return {name: tuple(forms.items()) for name, forms in functions.items()}
    raise MalformedError(f"its {_SECTION} section doesn't map paths to forms that witbox knows")


def _is_table_of_forms(table: object) -> bool:
    return isinstance(table, dict) and all(form in _FORMS for form in table.values())
