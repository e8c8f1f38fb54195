"""The named operators, such as `select`, `keys` and `sort_by`."""

import base64
import itertools
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote_plus, unquote_plus

from unixkit.errors import CommandError
from unixkit.streams import decode, encode, read_file

from yq_command import editing
from yq_command.formats import READERS, WRITERS
from yq_command.nodes import Node, Origin, make, mapping, plain, sequence
from yq_command.operators import sort_key
from yq_command.reading import read_yaml
from yq_command.streams import Filter, Scope, apart, each

Argument = Callable[[Node], list[Node]]
"""An argument, which the function runs on whichever node it likes."""

FUNCTIONS: dict[tuple[str, int], Callable[..., Filter]] = {}
"""By name and number of arguments."""

_split_documents = itertools.count(1)


def _filter(names: str, count: int, function: Callable[..., Iterable[Node]]) -> None:
    """Declare a function that takes a node and `Argument`s, and gives any number of nodes."""

    def build(*arguments: Filter) -> Filter:
        def run(node: Node, scope: Scope) -> Iterable[Node]:
            return function(
                node, *(partial(lambda f, on: f([on], scope), argument) for argument in arguments)
            )

        return each(run)

    FUNCTIONS.update({(name, count): build for name in names.split()})


def _simple(names: str, count: int, function: Callable[..., Any]) -> None:
    """Declare a function that takes a node and its arguments' values, and gives one node or plain value."""

    def run(node: Node, *arguments: Argument) -> list[Node]:
        result = function(node.resolved, *(_first(argument(node)).resolved for argument in arguments))
        return [result if isinstance(result, Node) else make(result)]

    _filter(names, count, run)


def _first(nodes: Iterable[Node]) -> Node:
    return next(iter(nodes), None) or make(None)


def _items(node: Node) -> list[Node]:
    if node.resolved.kind == "scalar" and not node.is_null:
        raise CommandError(f"{node.resolved.tag} is not an array or a map")
    return node.resolved.items


def _string(node: Node) -> str:
    if node.kind != "scalar" or node.tag in ("!!int", "!!float", "!!bool", "!!null"):
        raise CommandError(f"{node.tag} is not a string; use to_string first")
    return node.text


def _with_items(node: Node, items: Iterable[Node]) -> Node:
    """A collection like `node`, with these items."""
    node = node.resolved
    result = (
        mapping((item.key, item) for item in items if item.key) if node.kind == "map" else sequence(items)
    )
    result.style, result.preamble = node.style, node.preamble
    return result


def _holds(condition: Argument, node: Node) -> bool:
    return any(result.is_true for result in condition(node))


def _groups(node: Node, key: Argument) -> list[list[Node]]:
    groups: dict[str, list[Node]] = {}
    for item in _items(node):
        groups.setdefault(repr(_first(key(item)).value()), []).append(item)
    return list(groups.values())


def _flatten(node: Node, depth: float) -> Iterator[Node]:
    for item in _items(node):
        yield from _flatten(item, depth - 1) if item.resolved.kind == "seq" and depth > 0 else [item]


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(name in whole and _contains(whole[name], item) for name, item in part.items())
    if isinstance(whole, list):
        return all(
            any(_contains(own, item) for own in whole)
            for item in (part if isinstance(part, list) else [part])
        )
    return part in whole if isinstance(whole, str) and isinstance(part, str) else bool(whole == part)


def _keys(node: Node) -> list[Node]:
    return [item.key or make(at) for at, item in enumerate(_items(node))]


def _entries(node: Node) -> Node:
    return make([{"key": key, "value": item} for key, item in zip(_keys(node), _items(node), strict=True)])


def _from_entries(entries: Iterable[Node]) -> Node:
    pairs = [entry.resolved.fields() for entry in entries]
    if not all("key" in pair and "value" in pair for pair in pairs):
        raise CommandError("each entry needs a 'key' and a 'value'")
    return mapping((pair["key"], pair["value"]) for pair in pairs)


def _with_entries(node: Node, change: Argument) -> list[Node]:
    result = _from_entries(new for entry in _entries(node).items for new in change(entry))
    result.preamble = node.preamble
    return [result]


def _path(node: Node) -> list[Any]:
    key = editing.place(node)
    return [*_path(node.parent), key.value()] if node.parent and key else []


def _reach(node: Node, path: Node) -> Node:
    for key in _items(path):
        node = _first(editing.children(node, key))
    return node


def _in_place(change: Callable[..., object]) -> Callable[..., list[Node]]:
    def run(node: Node, *arguments: Argument) -> list[Node]:
        change(node, *arguments)
        return [node]

    return run


def _delete(node: Node, chosen: Argument) -> list[Node]:
    if node in (found := chosen(node)):
        return []
    editing.delete(found)
    return [node]


def _sort_keys(node: Node) -> None:
    if node.kind == "map":
        node.items.sort(key=lambda item: item.name)


def _map_values(node: Node, change: Argument) -> None:
    for item in _items(node):
        editing.assign(item, next(iter(change(item)), item))


def _split_document(node: Node) -> list[Node]:
    twin = node.copy()
    twin.parent, twin.origin = None, Origin(index=next(_split_documents))
    return [twin]


def _fail(_: Node, message: Node) -> None:
    raise CommandError(message.text)


def _regex(pattern: Node) -> re.Pattern[str]:
    source = re.sub(r"\(\?<(?=\w)", "(?P<", pattern.text)
    for name, members in {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "space": r"\s"}.items():
        source = source.replace(f"[:{name}:]", members)
    try:
        return re.compile(source)
    except re.error as error:
        raise CommandError(f"error parsing regexp: {error}") from None


def _substitute(node: Node, pattern: Node, replacement: Node) -> Node:
    def expand(match: re.Match[str]) -> str:
        groups = {str(at): text for at, text in enumerate((match[0], *match.groups()))} | match.groupdict()
        return re.sub(
            r"\$(?:\{(\w+)\}|(\w+)|\$)",
            lambda ref: groups.get(ref[1] or ref[2], "$" * (ref[0] == "$$")) or "",
            replacement.text,
        )

    return _retext(node, _regex(pattern).sub(expand, _string(node)))


def _retext(node: Node, text: str) -> Node:
    return Node("scalar", node.tag, text, style=node.style)


def _match(node: Node, pattern: Argument, flags: Argument | None = None) -> Iterator[Node]:
    matches = _regex(_first(pattern(node))).finditer(_string(node.resolved))
    for match in itertools.islice(matches, None if flags and "g" in _first(flags(node)).text else 1):
        names = {number: name for name, number in match.re.groupindex.items()}
        parts = [
            {"string": match[n], "offset": match.start(n), "length": len(match[n] or "")}
            | ({"name": names[n]} if n in names else {})
            for n in range(match.re.groups + 1)
        ]
        yield make(parts[0] | {"captures": parts[1:]})


def _capture(node: Node, pattern: Argument) -> list[Node]:
    match = _regex(_first(pattern(node))).search(_string(node.resolved))
    return [make(match.groupdict())] if match else []


def _variable(_: Node, name: Node) -> Node:
    if name.text not in os.environ:
        raise CommandError(f"value for env variable '{name.text}' not provided in env()")
    return next(read_yaml(os.environ[name.text]), plain(""))


def _envsubst(node: Node) -> Node:
    def value(match: re.Match[str]) -> str:
        found = os.environ.get(match[1] or match[4])
        return (match[3] or "") if found is None or (not found and match[2]) else found

    return _retext(node, re.sub(r"\$\{(\w+)(?:(:?)[-=]([^}]*))?\}|\$(\w+)", value, _string(node)))


def _from_base64(node: Node) -> str:
    try:
        return decode(base64.b64decode("".join(node.text.split()).rstrip("=") + "=="))
    except ValueError:
        raise CommandError("illegal base64 data") from None


def _load(_: Node, name: Node) -> Node:
    documents = list(read_yaml(decode(read_file(name.text)).removeprefix("\ufeff")))
    return sequence(documents) if documents[1:] else _first(documents)


def _comment(name: str, node: Node) -> list[Node]:
    text = (node.preamble.replace("---\n", "").strip("\n") if name == "head_comment" else "") or getattr(
        node, name
    )
    return [make(re.sub(r"(?m)^# ?", "", text))]


def as_text(node: Node) -> str:
    return (
        node.resolved.text
        if node.resolved.kind == "scalar"
        else WRITERS["yaml"](node.resolved, 2).removesuffix("\n")
    )


def _encode(name: str, indent: int, node: Node) -> str:
    text = WRITERS[name](node, indent)
    return text.removesuffix("\n") if name in ("csv", "tsv") or (name == "json" and not indent) else text


# Choosing and reshaping.
_filter("select", 1, lambda node, test: [node] * _holds(test, node))
_filter(
    "map",
    1,
    lambda node, f: [
        _with_items(
            sequence([]) if node.resolved.kind == "map" else node,
            [x for item in _items(node) for x in f(item)],
        )
    ],
)
_filter(
    "filter", 1, lambda node, test: [_with_items(node, [item for item in _items(node) if _holds(test, item)])]
)
_filter("first", 0, lambda node: _items(node)[:1])
_filter("first", 1, lambda node, test: [item for item in _items(node) if _holds(test, item)][:1])
_filter(
    "sort_by",
    1,
    lambda node, key: [_with_items(node, sorted(_items(node), key=lambda x: list(map(sort_key, key(x)))))],
)
_filter("unique_by", 1, lambda node, key: [_with_items(node, [group[0] for group in _groups(node, key)])])
_filter(
    "unique", 0, lambda node: [_with_items(node, [group[0] for group in _groups(node, lambda item: [item])])]
)
_filter("group_by", 1, lambda node, key: [make(_groups(node, key))])
_filter("any_c", 1, lambda node, test: [make(any(_holds(test, item) for item in _items(node)))])
_filter("all_c", 1, lambda node, test: [make(all(_holds(test, item) for item in _items(node)))])
_filter("min", 0, lambda node: sorted(_items(node), key=sort_key)[:1])
_filter("max", 0, lambda node: sorted(_items(node), key=sort_key)[-1:])
_filter("with_entries", 1, _with_entries)
_simple("sort", 0, lambda node: _with_items(node, sorted(_items(node), key=sort_key)))
_simple("reverse", 0, lambda node: _with_items(node, _items(node)[::-1]))
_simple("flatten", 0, lambda node: _with_items(node, _flatten(node, float("inf"))))
_simple("flatten", 1, lambda node, depth: _with_items(node, _flatten(node, depth.number())))
_simple(
    "pick",
    1,
    lambda node, keys: _with_items(
        node, [x for k in _items(keys) for x in editing.children(node, k) if not x.is_absent]
    ),
)
_simple(
    "omit",
    1,
    lambda node, keys: _with_items(
        node, [x for k, x in zip(_keys(node), node.items, strict=True) if k.value() not in keys.value()]
    ),
)
_simple("keys", 0, lambda node: apart(sequence(_keys(node))))
_simple("to_entries", 0, _entries)
_simple("from_entries", 0, lambda node: _from_entries(_items(node)))
_simple("length", 0, lambda node: apart(make(0 if node.is_null else len(node.items or node.text))))
_simple("has", 1, lambda node, key: node.kind != "scalar" and key.text in [own.text for own in _keys(node)])
_simple("contains", 1, lambda node, part: _contains(node.value(), part.value()))
_simple("any", 0, lambda node: any(item.is_true for item in _items(node)))
_simple("all", 0, lambda node: all(item.is_true for item in _items(node)))
_simple("not", 0, lambda node: not node.is_true)
_simple("error", 1, _fail)

# Changing a document.
_filter("del", 1, _delete)
_filter(
    "with", 2, _in_place(lambda node, chosen, change: [change(editing.attach(each)) for each in chosen(node)])
)
_filter("map_values", 1, _in_place(_map_values))
_filter("explode", 1, _in_place(lambda node, chosen: list(map(editing.explode, chosen(node)))))
_filter("sort_keys", 1, _in_place(lambda node, chosen: list(map(_sort_keys, chosen(node)))))
_filter(
    "setpath",
    2,
    _in_place(lambda node, path, new: editing.assign(_reach(node, _first(path(node))), _first(new(node)))),
)
_filter(
    "delpaths",
    1,
    _in_place(lambda node, paths: editing.delete([_reach(node, p) for p in _items(_first(paths(node)))])),
)
_filter("split_doc", 0, _split_document)

# Facts about a node.
for _name in ("kind", "tag", "style", "anchor", "line", "column"):
    _filter(_name, 0, partial(lambda name, node: [make(getattr(node, name))], _name))
for _name in ("head_comment", "line_comment", "foot_comment"):
    _filter(_name, 0, partial(_comment, _name))
_filter("type", 0, lambda node: [make(node.tag)])
_filter("alias", 0, lambda node: [make(node.text)])
_filter("key", 0, lambda node: filter(None, [editing.place(node)]))
_filter("parent", 0, lambda node: filter(None, [node.parent]))
_filter("path", 0, lambda node: [make(_path(node))])
_filter("document_index di", 0, lambda node: [make(node.document.index)])
_filter("file_index fi", 0, lambda node: [make(node.document.file_index)])
_filter("filename", 0, lambda node: [make(node.document.file)])

# Strings.
_simple(
    "join", 1, lambda node, glue: glue.text.join("" if x.is_null else x.resolved.text for x in _items(node))
)
_simple("split", 1, lambda node, glue: _string(node).split(glue.text) if glue.text else list(_string(node)))
_simple("upcase ascii_upcase", 0, lambda node: _retext(node, _string(node).upper()))
_simple("downcase ascii_downcase", 0, lambda node: _retext(node, _string(node).lower()))
_simple("trim", 0, lambda node: _retext(node, _string(node).strip()))
_simple("to_string tostring", 0, as_text)
_simple("to_number tonumber", 0, lambda node: node.number())
_simple("test", 1, lambda node, pattern: bool(_regex(pattern).search(_string(node))))
_simple("sub", 2, _substitute)
_filter("match", 1, _match)
_filter("match", 2, _match)
_filter("capture", 1, _capture)

# Other formats, and the world outside.
for _name in ("yaml", "json", "csv", "tsv", "props"):
    _simple(f"to_{_name} to{_name}", 0, partial(_encode, _name, 2))
    _simple(
        f"to_{_name}", 1, partial(lambda name, node, indent: _encode(name, int(indent.number()), node), _name)
    )
    _simple(f"@{_name}", 0, partial(_encode, _name, 0))
for _name in ("yaml", "json", "csv", "tsv"):
    _simple(
        f"from_{_name} from{_name} @{_name}d",
        0,
        partial(lambda read, node: _first(read(node.text)), READERS["yaml" if _name == "json" else _name]),
    )
_simple("@base64", 0, lambda node: base64.b64encode(encode(_string(node))).decode())
_simple("@base64d", 0, _from_base64)
_simple("@uri", 0, lambda node: quote_plus(encode(_string(node))))
_simple("@urid", 0, lambda node: unquote_plus(_string(node)))
_simple("@sh", 0, lambda node: shlex.quote(_string(node)))
_simple("env", 1, _variable)
_simple("strenv", 1, lambda _, name: os.environ.get(name.text, ""))
_simple("envsubst", 0, _envsubst)
_simple("load", 1, _load)
_simple("load_str", 1, lambda _, name: decode(read_file(name.text)))
