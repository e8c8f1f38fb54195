"""The defaults of a tool's parameters and fields.

WIT has no defaults. A tool declares an option, and ends its documentation with a sentence such as
`Default: 3.`, as `witbox build` does for a Python default.
"""

import re
from typing import Any

from witbox._values.containers import Record
from witbox._values.shape import Mismatch, Shape, parse_json

_SENTENCE = re.compile(r'(?:^|\s)Default: ("(?:[^"\\]|\\.)*"|[\w.+-]+)\.\Z')


def documented_default(docs: str, shape: Shape) -> Any:
    """The canonical value that the documentation gives, or None."""
    if not (found := _SENTENCE.search(docs.rstrip())):
        return None
    for text in (found[1], found[1].lower().replace("_", "-").replace(" ", "-")):  # As WIT spells a case.
        try:
            return shape.decode(parse_json(text))
        except Mismatch:
            continue
    return None


def with_defaults(shape: Shape, value: Any) -> Any:
    """A canonical value, with each none in it replaced by its documented default, if it has one."""
    shape = shape.required()
    if isinstance(value, list):
        return type(value)(_in_member(shape, str(place), item) for place, item in enumerate(value))
    if type(value) is not dict:  # A validated model is complete, and must stay the same object.
        return value
    filled = {key: _in_member(shape, key, item) for key, item in value.items()}
    for field in shape.fields if isinstance(shape, Record) else ():
        if field.documented_default is not None and filled.get(field.name) is None:
            filled[field.name] = field.documented_default
    return filled


def _in_member(shape: Shape, step: str, value: Any) -> Any:
    member = shape.member(step) if isinstance(value, list | dict) else None
    return with_defaults(member[1], value) if member else value
