"""What each target has used up: its number of calls, and its running totals."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from witbox_registry.errors import WitboxError

VERSION = 1
CALLS = ""
"""The counter of calls. Any other counter is named by a parameter's path."""

_AMOUNT = re.compile(r"[0-9]{1,1000}(/[1-9][0-9]{0,999})?")


class Cap(NamedTuple):
    """The most that one counter may reach."""

    counter: str
    limit: Fraction
    wording: str


class Charge(NamedTuple):
    """What one call costs one target, by counter, and the caps that it must stay within."""

    target: str
    costs: Mapping[str, Fraction]
    caps: Sequence[Cap]


class Overdraft(NamedTuple):
    """The cap that a charge would pass, and how much of it is spent already."""

    charge: Charge
    cap: Cap
    spent: Fraction


def exact(number: float) -> Fraction:
    """A float as it is written, so that 0.1 and 0.2 fit in a total of 0.3."""
    return Fraction(str(number) if isinstance(number, float) else number)


class Budgets:
    """What each target has spent. Threads may share it, and so may sandboxes, as forks do.

    It holds what was spent and not what is left, so a restored sandbox may have other limits.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spent: dict[str, dict[str, Fraction]] = {}

    def overdraft(self, charges: Sequence[Charge]) -> Overdraft | None:
        """The first cap that these charges would pass."""
        with self._lock:
            return self._overdraft(charges)

    def charge(self, charges: Sequence[Charge]) -> Overdraft | None:
        """Spend all of the charges, or none of them if that would pass a cap."""
        with self._lock:
            if overdraft := self._overdraft(charges):
                return overdraft
            for target, costs, _ in charges:
                spent = self._spent.setdefault(target, {})
                for counter, cost in costs.items():
                    spent[counter] = spent.get(counter, 0) + cost
            return None

    def _overdraft(self, charges: Sequence[Charge]) -> Overdraft | None:
        for charge in charges:
            for cap in charge.caps:
                spent = self._spent.get(charge.target, {}).get(cap.counter, Fraction())
                if spent + charge.costs[cap.counter] > cap.limit:
                    return Overdraft(charge, cap, spent)
        return None

    def to_json(self) -> dict[str, Any]:
        """Totals are strings such as "250" or "3/10", which no JSON reader rounds."""
        with self._lock:
            spent = {
                target: {
                    "calls": int(counters.get(CALLS, 0)),
                    "totals": {
                        path: str(amount) for path, amount in sorted(counters.items()) if path != CALLS
                    },
                }
                for target, counters in sorted(self._spent.items())
            }
        return {"format": VERSION, "spent": spent}

    @classmethod
    def from_json(cls, stored: object, source: str = "The stored budgets") -> Budgets:
        from witbox_registry.document import Entry

        entry = Entry(stored, source)
        entry.check_format(VERSION)
        budgets = cls()
        for target, counters in entry.fields("format", "spent")["spent"].table().items():
            fields = counters.fields("calls", "totals")
            totals = {path: amount.parsed(_parse_amount) for path, amount in fields["totals"].table().items()}
            budgets._spent[target] = totals | {CALLS: Fraction(fields["calls"].integer())}
        return budgets


def _parse_amount(text: str) -> Fraction:
    if not _AMOUNT.fullmatch(text):
        raise WitboxError("expected an amount such as 250 or 3/10.")
    return Fraction(text)
