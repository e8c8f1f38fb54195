"""What `help()` and `inspect.signature` show of the sandbox's functions, from the host's descriptions."""

import keyword
import re
from inspect import Parameter, Signature
from typing import Any

_KINDS = {"rest": Parameter.VAR_POSITIONAL, "others": Parameter.VAR_KEYWORD}


class _Text(str):
    """Appears in a signature without quotes."""

    __repr__ = str.__str__


def signature_of(description: dict[str, Any]) -> Signature:
    parameters: list[Parameter] = []
    only_by_name = follows_default = False
    for each in description["parameters"]:
        # Python can't spell a required parameter after an optional one in any other way.
        only_by_name |= each["required"] and follows_default
        plain = Parameter.KEYWORD_ONLY if only_by_name else Parameter.POSITIONAL_OR_KEYWORD
        has_default = not each["required"] and each["kind"] not in _KINDS
        default = each.get("default", _Text("...")) if has_default else Parameter.empty
        kind = _KINDS.get(each["kind"], plain)
        parameters.append(Parameter(_name(each), kind, default=default, annotation=_Text(each["type"])))
        only_by_name |= each["kind"] == "rest"
        follows_default |= has_default
    return Signature(parameters, return_annotation=_Text(description["result"]))


def docstring_of(description: dict[str, Any]) -> str:
    sections = {
        "Args:": [f"{_name(each)}: {each['docs']}" for each in description["parameters"] if each["docs"]],
        "Types:": description["types"],
    }
    paragraphs = ["\n    ".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join(filter(None, [description["docs"], *paragraphs]))


def _name(parameter: dict[str, Any]) -> str:
    name = re.sub(r"\W|^(?=\d)|^$", "_", parameter["name"])
    return f"{name}_" if keyword.iskeyword(name) else name
