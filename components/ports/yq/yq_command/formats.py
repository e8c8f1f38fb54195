"""The formats other than YAML, and choosing one by its name."""

import csv
import io
import json
import math
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from unixkit.errors import CommandError

from yq_command.nodes import Node, make, plain
from yq_command.reading import read_yaml
from yq_command.writing import Writer

_NAMES = {
    "y": "yaml",
    "yml": "yaml",
    "j": "json",
    "p": "props",
    "properties": "props",
    "c": "csv",
    "t": "tsv",
    "s": "shell",
}


def format_name(word: str) -> str:
    return _NAMES.get(word, word)


def _read_json(text: str) -> Iterator[Node]:
    decoder, text, at = json.JSONDecoder(), text.strip(), 0
    while at < len(text):
        try:
            value, at = decoder.raw_decode(text, at)
        except ValueError as error:
            raise CommandError(f"json: {error}") from None
        yield make(value)
        while text[at : at + 1].isspace():
            at += 1


def _read_toml(text: str) -> Iterator[Node]:
    try:
        yield make(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise CommandError(f"toml: {error}") from None


def _read_table(separator: str, text: str) -> Iterator[Node]:
    try:
        header, *rows = [row for row in csv.reader(io.StringIO(text), delimiter=separator) if row] or [[]]
        yield make([dict(zip(header, map(plain, row), strict=True)) for row in rows])
    except (csv.Error, ValueError):
        raise CommandError("csv: each row must have as many fields as the header") from None


READERS: dict[str, Callable[[str], Iterator[Node]]] = {
    "yaml": read_yaml,
    "json": _read_json,
    "toml": _read_toml,
    "csv": partial(_read_table, ","),
    "tsv": partial(_read_table, "\t"),
}


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise CommandError(f"json: {value} has no form in JSON")
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e21 else value


def _write_json(node: Node, indent: int) -> str:
    separators = (",", ": " if indent else ":")
    return (
        json.dumps(_as_json(node.value()), indent=indent or None, separators=separators, ensure_ascii=False)
        + "\n"
    )


def _write_table(separator: str, node: Node, _: int) -> str:
    if node.resolved.kind != "seq":
        raise CommandError(f"csv encoding only works for arrays, got: {node.resolved.tag}")
    items = [item.resolved for item in node.resolved.items]
    rows = [item.items if item.kind == "seq" else [item] for item in items]
    if items and items[0].kind == "scalar":
        rows = [items]
    elif items and items[0].kind == "map":
        names = list(items[0].fields())
        rows = [
            list(map(make, names)),
            *([item.fields().get(name) or make("") for name in names] for item in items),
        ]
    if any(cell.resolved.kind != "scalar" for row in rows for cell in row):
        raise CommandError(
            "csv encoding only works for arrays of scalars, of such arrays, or of flat objects"
        )
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows(
        [c.resolved.text for c in row] for row in rows
    )
    return buffer.getvalue()


def _leaves(node: Node, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    node = node.resolved
    if node.kind == "scalar":
        yield path, node.text
    for name, item in node.fields().items() if node.kind == "map" else enumerate(node.items):
        yield from _leaves(item, (*path, str(name)))


def _write_properties(node: Node, _: int) -> str:
    def escape(text: str) -> str:
        return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")

    names = ((re.sub("[ :=]", r"\\\g<0>", escape(".".join(path))), text) for path, text in _leaves(node))
    return "".join(f"{name} = {escape(text)}\n" for name, text in names)


def _write_shell(node: Node, _: int) -> str:
    def quote(text: str) -> str:
        return text if re.fullmatch(r"\w*", text, re.ASCII) else shlex.quote(f" {text}").replace(" ", "", 1)

    names = (
        (re.sub(r"\W|^(?=\d)", "_", "_".join(path) or "value", flags=re.ASCII), text)
        for path, text in _leaves(node)
    )
    return "".join(f"{name}={quote(text)}\n" for name, text in names)


WRITERS: dict[str, Callable[[Node, int], str]] = {
    "yaml": lambda node, indent: Writer(max(indent, 2)).document(node),
    "json": _write_json,
    "csv": partial(_write_table, ","),
    "tsv": partial(_write_table, "\t"),
    "props": _write_properties,
    "shell": _write_shell,
}
"""Each takes a node and the indentation."""
