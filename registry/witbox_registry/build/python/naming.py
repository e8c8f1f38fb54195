"""One name in WIT's spelling and in Python's."""

import keyword
import re

from witbox_registry.wit.syntax import LABEL


def is_label(text: str) -> bool:
    return re.fullmatch(LABEL, text) is not None


def kebab(name: str) -> str:
    """`max_age`, `MaxAge` and `MAX_AGE` all become `max-age`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name)
    return re.sub(r"[-_ ]+", "-", spaced).strip("-").lower()


def snake(label: str) -> str:
    """What componentize-py calls a function, a field or a module."""
    name = label.replace("-", "_").lower()
    return f"{name}_" if keyword.iskeyword(name) else name


def camel(label: str) -> str:
    """What componentize-py calls a class."""
    return "".join(word.capitalize() for word in re.split("[-_]", label))
