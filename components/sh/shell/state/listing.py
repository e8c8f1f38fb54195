"""Showing variables as text that would recreate them."""

from unixkit import escapes

from shell.state.arrays import Array, AssociativeArray
from shell.state.variables import Variable


def quoted_key(key: int | str) -> str:
    text = str(key)
    needs_quotes = text == "@" or escapes.is_special(text) or escapes.needs_ansi_c(text)
    return escapes.double_quote(text) if needs_quotes else text


def array_source(array: Array) -> str:
    pairs = [f"[{quoted_key(key)}]={escapes.double_quote(value)}" for key, value in array.ordered().items()]
    return f"({' '.join(pairs)}{' ' if pairs and isinstance(array, AssociativeArray) else ''})"


def declaration(name: str, variable: Variable) -> str:
    """As `declare -p` shows it."""
    head = f"declare -{variable.letters() or '-'} {name}"
    if not variable.has_value():
        return head
    if variable.array is not None:
        return f"{head}={array_source(variable.array)}"
    return f"{head}={escapes.double_quote(variable.text or variable.target or '')}"


def assignment(name: str, variable: Variable) -> str:
    """As `set` shows it."""
    if variable.array is not None:
        return f"{name}={array_source(variable.array)}"
    text = variable.text or variable.target or ""
    return f"{name}={escapes.quote(text) if escapes.needs_ansi_c(text) or escapes.is_special(text) else text}"
