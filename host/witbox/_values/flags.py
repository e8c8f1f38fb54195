"""A function's arguments as the words of a command line."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from witbox._values.containers import OMITTED, REQUIRED, Field, List, Record
from witbox._values.output import to_json
from witbox._values.scalars import Boolean, Bytes
from witbox._values.shape import Mismatch, Shape, decode_under, describe, parse_json
from witbox_registry.errors import did_you_mean

# These two yield to a parameter of the same name. Neither can be a parameter's key.
_JSON, _HELP = "--json", "--help"
_FROM_FILE = re.compile(r"--[\w-]+@=(.+)", re.DOTALL)


def paths_in(argv: Sequence[str]) -> list[str]:
    """The files that words of the form `--NAME@=PATH` name. It needs no signature."""
    return list(dict.fromkeys(found[1] for word in argv if (found := _FROM_FILE.fullmatch(word))))


def parse(parameters: Record, argv: Sequence[str], files: Mapping[str, bytes | str]) -> dict[str, Any]:
    """`files` has the content of each of `paths_in`, or else why that could not be read."""
    words_by_name: dict[str, list[str]] = {}
    for name, word in _assignments(parameters, argv, files):
        words_by_name.setdefault(name, []).append(word)
    if _HELP in words_by_name:
        raise Mismatch("--help takes the place of a call.")

    given = {}
    for name, value in _json_members(words_by_name.pop(_JSON, [])):
        name, shape = parameters.expect(name)
        if name in given or name in words_by_name:
            raise Mismatch("given twice. Keep one.", name)
        given[name] = decode_under(name, shape, value)
    for name, words in words_by_name.items():
        _, shape = parameters.expect(name)
        try:
            given[name] = shape.from_words(words)
        except Mismatch as mismatch:
            raise mismatch.under(name) from None
    return parameters.complete(given)


def asks_for_help(parameters: Record, argv: Sequence[str]) -> bool:
    if _HELP not in argv and "-h" not in argv:
        return False
    try:
        return any(name == _HELP for name, _ in _assignments(parameters, argv, {}))
    except Mismatch:
        return _HELP in argv


def _json_members(texts: list[str]) -> Iterator[tuple[str, object]]:
    for text in texts:
        try:
            members = parse_json(text)
        except Mismatch as mismatch:
            raise mismatch.under(_JSON) from None
        if not isinstance(members, dict):
            raise Mismatch(f"expected an object of arguments, but got {describe(members)}.", _JSON)
        yield from members.items()


def _assignments(
    parameters: Record, argv: Sequence[str], files: Mapping[str, bytes | str]
) -> Iterator[tuple[str, str]]:
    pending = list(reversed(argv))
    while pending:
        word = pending.pop()
        if word == "-h":
            yield _HELP, ""
            continue
        flag, equals, value = word.partition("=")
        if _FROM_FILE.fullmatch(word):
            name, shape, negated = _find(parameters, flag.removesuffix("@"))
            if not isinstance(content := files.get(value, "no files can be read here"), bytes):
                raise Mismatch(f"cannot read {describe(value)}: {content}.", name)
            if negated:
                raise Mismatch(f"{flag} takes no value.")
            yield name, _as_word(content, shape)
            continue
        if not flag.startswith("--") or flag == "--":
            raise Mismatch(f"{describe(word)} has no flag before it. Give each argument as --NAME VALUE.")
        name, shape, negated = _find(parameters, flag)
        if negated and equals:
            raise Mismatch(f"{flag} takes no value.")
        if negated:
            value = "false"
        elif equals or name == _HELP:
            pass
        elif _is_switch(shape):
            value = pending.pop() if pending and pending[-1] in ("true", "false") else "true"
        elif pending:
            value = pending.pop()
        else:
            raise Mismatch(f"{flag} needs a value.")
        yield name, value


def _as_word(content: bytes, shape: Shape | None) -> str:
    kind = shape and shape.required()
    if isinstance(kind, Bytes):
        return base64.b64encode(content).decode()
    text = content.decode(errors="surrogateescape")
    return text if kind and kind.name == "string" else text.removeprefix("\ufeff").strip()


def _find(parameters: Record, flag: str) -> tuple[str, Shape | None, bool]:
    """The name and shape of the parameter that a flag sets, and whether it is the `--no-` form."""
    if field := parameters.field(flag[2:]):
        return field.name, field.shape, False
    if flag in (_JSON, _HELP):
        return flag, None, False
    if (field := parameters.field(flag.removeprefix("--no-"))) and _is_switch(field.shape):
        return field.name, field.shape, True
    if parameters.extra:
        return flag[2:].replace("-", "_"), parameters.extra, False
    near = did_you_mean(flag[:100], map(_flag, parameters.fields))
    raise Mismatch(f"there is no flag {describe(flag)}.{near}")


def _is_switch(shape: Shape | None) -> bool:
    return shape is not None and isinstance(shape.required(), Boolean)


def _flag(field: Field) -> str:
    return f"--{field.flag_name}"


def _synopsis(field: Field) -> str:
    if _is_switch(field.shape):
        return f"--[no-]{field.flag_name}"
    shape = field.shape.required()
    return (
        f"{_flag(field)} <{shape.item.name}>..."
        if isinstance(shape, List)
        else f"{_flag(field)} <{shape.name}>"
    )


def usage(parameters: Record) -> list[str]:
    words = [
        _synopsis(field) if field.default is REQUIRED else f"[{_synopsis(field)}]"
        for field in parameters.fields
    ]
    return [*words, f"[--NAME <{parameters.extra.name}>]..."] if parameters.extra else words


def explain(parameters: Record) -> list[str]:
    """A line or more for each flag."""
    rows = [(_synopsis(field), _note(field)) for field in parameters.fields]
    if parameters.fields and not parameters.field("json"):
        rows.append((f"{_JSON} <object>", "The arguments as one JSON object."))
    width = max((len(synopsis) for synopsis, _ in rows), default=0)
    return [f"  {synopsis:{width}}  {note}".rstrip() for synopsis, note in rows]


def _note(field: Field) -> str:
    docs = " ".join(field.docs.split())
    if field.default in (REQUIRED, OMITTED, None):
        return docs
    return f"{docs} (default: {to_json(field.default)})".lstrip()
