"""C's mathematical functions, which give NaN or an infinity where Python's raise."""

import math
import sys
from collections.abc import Callable
from typing import Any

from purejq import JqError

from jq_command.data.numbers import double, normal
from jq_command.data.values import NUMBERS, Value, describe
from jq_command.library.table import function

_SAME_AS_PYTHON = {
    1: "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 fabs frexp lgamma log log10 "
    "log1p log2 modf sin sinh sqrt tan tanh",
    2: "atan2 copysign fmod hypot nextafter pow remainder",
}
_POLES = {"log": 0, "log10": 0, "log2": 0, "log1p": -1}


def _whole(round_off: Callable[[float], float]) -> Callable[[float], float]:
    return lambda number: math.copysign(round_off(number), number) if math.isfinite(number) else number


def _round_away(number: float) -> float:
    fraction, whole = math.modf(abs(number))
    return whole + (fraction >= 0.5)


def _ldexp(number: float, exponent: float) -> float:
    return math.ldexp(number, int(exponent))


def _ignoring_nan(choose: Callable[[list[float]], float]) -> Callable[..., float]:
    return lambda *numbers: choose([number for number in numbers if not math.isnan(number)] or [math.nan])


_OTHERS: dict[int, dict[str, Callable[..., Any]]] = {
    1: {
        "ceil": _whole(math.ceil),
        "floor": _whole(math.floor),
        "trunc": _whole(math.trunc),
        "round": _whole(_round_away),
        "rint": _whole(round),
        "nearbyint": _whole(round),
        "exp10": lambda number: math.pow(10, number),
        "gamma": math.lgamma,
        "tgamma": math.gamma,
        "lgamma_r": lambda number: (math.lgamma(number), -1 if number < 0 and number // 1 % 2 else 1),
        "logb": lambda number: math.frexp(number)[1] - 1 if number else -math.inf,
        "significand": lambda number: math.frexp(number)[0] * 2,
    },
    2: {
        **dict.fromkeys(["ldexp", "scalb", "scalbln"], _ldexp),
        "drem": math.remainder,
        "fdim": lambda left, right: max(left - right, 0.0),
        "fmax": _ignoring_nan(max),
        "fmin": _ignoring_nan(min),
        "nexttoward": math.nextafter,
    },
    3: {"fma": lambda left, right, addend: left * right + addend},
}


def _register(name: str, count: int, compute: Callable[..., Any]) -> None:
    """A function of one number takes the input. The others take only their arguments."""

    @function(f"{name}/{0 if count == 1 else count}")
    def call(*operands: Value) -> Value:
        numbers = [_checked(operand) for operand in operands[-count:]]
        try:
            result = compute(*numbers)
        except OverflowError:
            return -math.inf if name == "sinh" and numbers[0] < 0 else math.inf
        except ValueError:
            if name in _POLES:
                return -math.inf if numbers[0] == _POLES[name] else math.nan
            return math.inf if name in ("pow", "gamma", "lgamma", "tgamma") and not numbers[0] else math.nan
        return [normal(float(part)) for part in result] if type(result) is tuple else normal(float(result))


def _checked(value: Value) -> float:
    if type(value) not in NUMBERS:
        raise JqError(f"{describe(value)} number required")
    return double(value)


@function("isnormal/0")
def _is_normal(value: Value) -> bool:
    return type(value) in NUMBERS and sys.float_info.min <= abs(double(value)) < math.inf


for _count, _names in _SAME_AS_PYTHON.items():
    for _name in _names.split():
        _register(_name, _count, getattr(math, _name))
for _count, _functions in _OTHERS.items():
    for _name, _compute in _functions.items():
        _register(_name, _count, _compute)
