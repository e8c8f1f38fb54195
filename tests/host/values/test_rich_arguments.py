"""Dates, amounts and pydantic models as arguments, and arguments that come from files."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, field_validator

from witbox import ArgumentError, Denied, Param, Rule, Sandbox


class Line(BaseModel):
    cents: int = Field(alias="priceInDollars", description="The price.", ge=0)

    @field_validator("cents")
    @classmethod
    def from_dollars(cls, dollars):
        return dollars * 100


class Order(BaseModel):
    lines: list[Line]
    due: date | None = None


def opened(function, *conditions, **rule):
    return Sandbox(standard=False, functions={"f": function}, rules={"f": Rule(*conditions, **rule)})


def test_a_function_gets_the_classes_that_it_names():
    def f(at: datetime, day: date, amount: Decimal, key: UUID, path: Path) -> str:
        return repr((at.utcoffset().seconds, day, amount, key.int, str(path)))

    given = {"at": "2025-01-31T09:00+01:00", "day": date(2025, 1, 31), "amount": "19.90", "key": "0" * 32}
    with opened(f) as box:
        assert box.call("f", path="a//b", **given) == repr(
            (3600, date(2025, 1, 31), Decimal("19.90"), 0, "a/b")
        )
        for wrong in ({"at": "noon"}, {"amount": "NaN"}, {"amount": "100.00000000000000001"}, {"key": 1}):
            with pytest.raises(ArgumentError, match=next(iter(wrong))):
                box.call("f", path="a", **given | wrong)


def test_rules_compare_moments_and_amounts_and_not_their_text():
    def f(at: datetime, amount: Decimal = Decimal("9.5")) -> None: ...

    noon = datetime(2025, 1, 1, 12, tzinfo=UTC)
    with opened(f, Param("at") < noon, Param("amount") <= Decimal(10), total={"amount": 19.1}) as box:
        box.call("f", at="2025-01-01T13:00+02:00")
        for wrong in ({"at": "2025-01-01T11:00-02:00"}, {"at": "2025-01-01T11:00"}, {"amount": "1e2"}):
            with pytest.raises(Denied):
                box.call("f", {"at": "2025-01-01T00:00Z", **wrong})
        box.call("f", at="2025-01-01T00:00Z", amount="9.6")


def test_rules_judge_a_model_after_its_validators_which_run_once():
    def f(order: Order, note: Annotated[str, Field(description="Why.")] = "", count: int = Field(2)) -> int:
        return order.lines[0].cents * count

    with opened(f, Param("order.lines.*.cents") <= 500) as box:
        assert box.call_tool("f", {"order": {"lines": [{"priceInDollars": 5}]}}).text == "1000"
        with pytest.raises(Denied, match="is 600"):
            box.call("f", order={"lines": [{"priceInDollars": 6}]})
        with pytest.raises(ArgumentError, match=r"order.lines\[0\].priceInDollars: .*greater than or equal"):
            box.call("f", order={"lines": [{"priceInDollars": -1}]})
        assert all(text in str(box.tool_schemas()) for text in ("The price.", "Why."))


def test_an_argument_can_come_from_a_file_or_standard_input(tmp_path):
    def f(text: str, data: bytes = b"", count: int = 0) -> str:
        return repr((text, data, count))

    script = r"""mkdir d; cd d; printf ' é\n' > t; printf '\0' > b
        echo 3 | f --text@=t --data@=b --count@=-; f --text @t; f --text -; f --text@=none 2>&1 | head -1"""
    with Sandbox(functions={"f": f}) as box:
        result = box.run(script, record=tmp_path / "journal")
    assert result.stdout.splitlines() == [
        *map(repr, [(" é\n", b"\0", 3), ("@t", b"", 0), ("-", b"", 0)]),
        'f: text: cannot read "none": No such file or directory.',
    ]
    assert Sandbox.replay(tmp_path / "journal").stdout == result.stdout


def test_a_returned_model_is_not_described_by_the_aliases_that_it_is_read_by():
    class Account(BaseModel):
        owner_name: str = Field(alias="ownerName")

    def account() -> Account:
        return Account(ownerName="Ada")

    with Sandbox(functions={"account": account}) as box:
        assert box.call_tool("account", {}).data == {"result": {"owner_name": "Ada"}}
