"""What `=`, `:=`, `?=`, `+=` and `!=` do."""

from make_command import shell
from make_command.syntax import Assignment
from make_command.variables import Expander, Origin, Variable


def assign(
    expander: Expander, assignment: Assignment, origin: Origin, table: dict[str, Variable] | None = None
) -> None:
    """Set a global variable, or one in the `table` of a target or a pattern."""
    modifiers, name, operator, value = assignment
    if not (name := expander.expand(name).strip()):
        raise expander.error("empty variable name")
    origin = Origin.OVERRIDE if "override" in modifiers else origin
    everywhere = expander.globals.variables
    is_global, table = table is None, everywhere if table is None else table
    old, outer = table.get(name), everywhere.get(name)
    new = Variable(value, origin, is_recursive=operator not in (":=", "::="), where=expander.where)
    if operator == "!=":
        new.value = shell.capture(expander, expander.expand(value))
    elif not new.is_recursive:
        new.value = expander.expand(value)
    elif operator == "+=" and old:
        added = value if old.is_recursive else expander.expand(value)
        new.value = f"{old.value} {added}" if old.value and added else old.value or added
        new.is_recursive, new.appends = old.is_recursive, old.appends
    elif operator == "+=":
        new.appends = not is_global
    if old and (operator == "?=" or old.origin > origin):
        new = old
    elif outer and operator == "?=":
        return
    elif outer and origin < outer.origin < Origin.OVERRIDE:  # The command line beats a target's own value.
        new = Variable(outer.value, outer.origin, outer.is_recursive)
    if "export" in modifiers or "unexport" in modifiers:
        new.exported = "export" in modifiers
    elif old:
        new.exported = old.exported
    new.is_private |= "private" in modifiers
    table[name] = new
