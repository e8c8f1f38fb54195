"""Tools whose hints WIT has no type for."""

import asyncio
import datetime as dt
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, TypedDict
from uuid import UUID

from shapes import Circle, Dot

from witbox_guest import tool


def _fee():
    return Decimal("0.10")


FEE = _fee()


@dataclass
class Invoice:
    id: UUID
    due: dt.date
    amount: Decimal
    file: Path | None = None


class List(TypedDict):
    self: list[int]
    mro: int
    cls: str


@tool
def postpone(invoice: Invoice, at: dt.datetime, days: int = 1) -> tuple[Invoice, dt.datetime, dt.time]:
    """Move an invoice's date, for a fee."""
    later = dt.timedelta(days)
    file = invoice.file and invoice.file.with_suffix(".late")
    moved = Invoice(UUID(int=invoice.id.int + 1), invoice.due + later, invoice.amount + FEE, file)
    return moved, at + later, at.time()


@tool
def common(left: set[int], right: frozenset[int]) -> set[int]:
    return left & right


@tool
def classify(
    value: float | int | bool | dt.date | list[str] | dict[str, int] | Circle | Dot | None,
) -> tuple[str, float | int | bool | dt.date | list[str] | dict[str, int] | Circle | Dot | None]:
    return type(value).__name__, value


@tool
def annotate(document: dict[str, Any], note: Any = "none") -> dict[str, Any]:
    return {**document, "note": note, "on": dt.date(2025, 1, 31), "kind": type(note).__name__}


@tool
def double(prices: dict[str, Decimal]) -> dict[str, Decimal]:
    return {name: 2 * price for name, price in prices.items()}


@tool
async def gather(words: list[str]) -> list[str]:
    return await asyncio.gather(*(asyncio.sleep(0, word.upper()) for word in words))


@tool
def abstractmethod(cls: str, self: List, lambda_: int) -> List:
    return {**self, "self": [*self["self"], lambda_], "cls": cls}


@tool
def repeat(data: bytes, times: int) -> bytes:
    return data * times
