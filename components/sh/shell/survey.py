"""Prints, as JSON, what the script on standard input would use, or its first syntax error. It runs nothing.

`witbox build` runs this on the author's machine, so it may import only the parser.
"""

import dataclasses
import json
import sys
from collections.abc import Iterator
from contextlib import suppress

from shell.syntax import nodes
from shell.syntax.parser import parse
from shell.syntax.scanner import ParseError

_LAUNCHERS = frozenset(["command", "env", "exec", "find", "nohup", "time", "timeout", "xargs"])
_FILE_ACCESS = {"<": "read", **dict.fromkeys([">", ">>", ">|", "<>", "&>", "&>>"], "write")}


def survey(script: str) -> dict[str, list[str]]:
    """`launched` has every plain argument of commands such as xargs, of which some may be commands."""
    commands, launched, functions, files = set(), set(), set(), set()
    for node in _walk(parse(script)):
        match node:
            case nodes.Simple(words=[nodes.Word(literal=str(name)), *arguments]):
                commands.add(name := name.removeprefix("/usr").removeprefix("/bin/"))
                if name in _LAUNCHERS:
                    launched |= {word.literal or "" for word in arguments if isinstance(word, nodes.Word)}
            case nodes.FunctionDefinition(name=word):
                functions.add(word.source)
            case nodes.Redirect(operator=operator, target=target) if operator in _FILE_ACCESS:
                if not target.source.strip("\"'").startswith(("/dev/", "<(", ">(")):
                    files.add(_FILE_ACCESS[operator])
    return {"commands": sorted(commands - functions), "launched": sorted(launched), "files": sorted(files)}


def _walk(tree: object) -> Iterator[object]:
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, list | tuple):
            pending += node
        elif isinstance(node, nodes.CommandSubstitution) and isinstance(node.body, str):
            with suppress(ParseError):  # Between backquotes, it is an error only if it runs.
                pending.append(parse(node.body))
        elif dataclasses.is_dataclass(node):
            pending += (getattr(node, field.name) for field in dataclasses.fields(node))


if __name__ == "__main__":
    sys.setrecursionlimit(20_000)  # The parser has its own limit on nesting.
    try:
        print(json.dumps(survey(sys.stdin.buffer.read().decode())))
    except ParseError as error:
        print(json.dumps({"error": f"line {error.line}: {error}"}))
