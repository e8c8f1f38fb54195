"""A package that is both a tool and a command, and uses a little of everything."""

from __future__ import annotations

import os
import random
import sys
from typing import Literal

import early
import everyday  # noqa: F401
import shapes
from shapes import Access, Figure, Ticket

from witbox_guest import ToolError, command, tool

print("What a module prints while it is built goes nowhere." * 300)


@tool
def greet(name: str, times: int = 1) -> str:
    """Greet someone.

    Args:
        name: Who to greet.
    """
    if not name:
        raise ToolError("a name is needed")
    return " ".join([f"Hello, {name}!"] * times)


@tool
def escalate(ticket: Ticket) -> Ticket:
    assert isinstance(ticket.priority, shapes.Priority)
    return Ticket(ticket.title + "!", shapes.Priority.VERY_HIGH, [*ticket.tags, ticket.priority.name])


@tool
def summarize(span: shapes.Span, totals: shapes.Totals) -> shapes.Result:
    return shapes.Result(span._replace(top_10=span.from_), {"count": len(totals)})


@tool
def swap(figures: tuple[Figure, ...]) -> list[Figure]:
    return [shapes.Dot() if isinstance(each, shapes.Circle) else shapes.Circle(1) for each in figures]


@tool
def invert(access: Access, prices: dict[str, int]) -> tuple[Access, dict[int, str]]:
    return Access.BOTH ^ access, {price: name for name, price in prices.items()}


@tool
def recode(data: bytes, encoding: Literal["cp1252", "utf_16_le"] | None = None) -> bytes:
    return data.decode().encode(encoding or "ascii")


@tool
def misbehave(how: Literal["divide", "mistype", "hoard"]) -> list[int]:
    if how == "hoard":
        return [len(bytearray(1 << 30))]
    return ["seven"] if how == "mistype" else [_divide(1, 0)]


@tool
def close(ticket: int) -> str:
    return f"closed {ticket}"


@tool
def import_late() -> list[str]:
    import datetime
    import decimal
    import importlib.metadata
    import importlib.resources
    import importlib.util

    import shout

    return [
        str(datetime.datetime.strptime("2020-02", "%Y-%m").date()),
        importlib.resources.files("shapes").joinpath("words.txt").read_text().strip(),
        str(decimal.Decimal("0.1") * 3),
        shout.style("loud").apply("hi"),
        importlib.metadata.version("shout"),
        str(importlib.util.find_spec("pytest")),
    ]


@tool
def use_extensions() -> list[int]:
    from marks import late

    return [early.answer, late.answer]


@tool
def read_data() -> list[str]:
    from pathlib import Path

    folder = Path(shapes.__file__).resolve().parent
    with open(os.path.join(folder, "..", "shapes", "words.txt")) as file:
        found = [file.read().strip(), [path.name for path in folder.glob("*.txt")]]
    found += [(folder / "words.txt").stat().st_size, (folder / "other.txt").exists()]
    try:
        (folder / "words.txt").write_text("")
    except OSError as error:
        found.append(error.strerror)
    return list(map(str, found))


@tool
def roll() -> float:
    return random.random()


def _divide(top, bottom):
    return top // bottom


@command
def main(argv: list[str]) -> int | None:
    match argv[1:]:
        case ["return", status]:
            print("unflushed", end="")
            return int(status)
        case ["exit", message]:
            sys.exit(message)
        case ["copy"]:
            sys.stdout.buffer.write(sys.stdin.buffer.read())
        case ["forever"]:
            while True:
                print("y")
        case ["surroundings"]:
            with open(os.devnull, "w") as nowhere:
                print("lost", file=nowhere)
            print(argv[0], os.environ["COLOUR"], os.listdir())
        case _:
            _divide(1, 0)
    return None
