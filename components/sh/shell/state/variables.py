"""Where variables are stored.

One table holds the binding that is visible for each name, and each binding links to the one that it
shadows, so a look-up costs the same at any depth of calls. A subshell copies only the table. It shares
the variables themselves until it changes one.
"""

from __future__ import annotations

from shell.state.arrays import Array, AssociativeArray

INTEGER, NAMEREF, READONLY, TRACED, EXPORTED, CAPITALIZED, LOWER, UPPER = (1 << bit for bit in range(8))
DYNAMIC = 1 << 8
"""The shell computes the value, or must hear of a change to it."""
UNASSIGNED = 1 << 9
"""An array that was declared and never given a value."""
TEMPORARY = 1 << 10
"""From an assignment before a command."""

FLAGS = {
    "i": INTEGER,
    "n": NAMEREF,
    "r": READONLY,
    "t": TRACED,
    "x": EXPORTED,
    "c": CAPITALIZED,
    "l": LOWER,
    "u": UPPER,
}


class Variable:
    """At most one of `text`, `array` and `target` is set, so that a `text` needs no further checks."""

    __slots__ = ("array", "flags", "level", "number", "number_text", "owner", "shadowed", "target", "text")

    def __init__(self, text: str | None = None, flags: int = 0, array: Array | None = None) -> None:
        self.text = text
        self.array = array
        self.target: str | None = None
        self.flags = flags
        self.level = 0
        self.shadowed: Variable | None = None
        self.owner: object = None
        self.number, self.number_text = 0, "0"
        """What arithmetic last read or stored. It holds for as long as `text` is that very string."""

    def copy(self) -> Variable:
        other = Variable(self.text, self.flags, self.array and self.array.copy())
        other.target, other.level, other.shadowed = self.target, self.level, self.shadowed
        return other

    def scalar(self) -> str | None:
        return self.text if self.array is None else self.array.first()

    def letters(self) -> str:
        """Its attributes, as options of `declare`."""
        kind = "" if self.array is None else "A" if isinstance(self.array, AssociativeArray) else "a"
        return kind + "".join(letter for letter, flag in FLAGS.items() if self.flags & flag)

    def has_value(self) -> bool:
        if self.array is not None:
            return not self.flags & UNASSIGNED
        return self.text is not None or self.target is not None


class Variables:
    __slots__ = ("_environment", "function_level", "owner", "scopes", "table")

    def __init__(self) -> None:
        self.table: dict[str, Variable] = {}
        self.scopes: list[set[str]] = []
        """The names bound at levels 1 and up: by function calls, and by assignments before a command."""
        self.function_level = 0
        self.owner = object()
        """Marks the variables that no other shell can see, which may be changed in place."""
        self._environment: dict[str, str] | None = None

    def copy(self) -> Variables:
        other = Variables()
        other.table, other.scopes = self.table.copy(), self.scopes.copy()
        other.function_level, other._environment = self.function_level, self._environment
        return other

    def find(self, name: str, level: int) -> Variable | None:
        """The binding that is visible from a level."""
        variable = self.table.get(name)
        while variable is not None and variable.level > level:
            variable = variable.shadowed
        return variable

    def writable(self, name: str, level: int | None = None) -> Variable:
        """The binding at a level, or else the visible one, made if need be and ready to be changed."""
        variable, above = self.table.get(name), None
        if level is None:
            level = variable.level if variable else 0
        while True:
            if variable is None or variable.level < level:
                variable, below = Variable(), variable
                variable.level, variable.shadowed = level, below
                if level:
                    self.scopes[level - 1].add(name)
            elif variable.owner is not self.owner:
                variable = variable.copy()
            variable.owner = self.owner
            if above is None:
                self.table[name] = variable
            else:
                above.shadowed = variable
            if variable.flags & EXPORTED:
                self._environment = None
            if variable.level == level:
                return variable
            variable, above = variable.shadowed, variable

    def remove(self, name: str) -> None:
        """Drop the visible binding, which uncovers the one below."""
        variable = self.table[name]
        below = variable.shadowed
        if below is None:
            del self.table[name]
        else:
            self.table[name] = below
        if variable.flags & EXPORTED or (below is not None and below.flags & EXPORTED):
            self._environment = None

    def push_scope(self) -> int:
        self.scopes.append(set())
        return len(self.scopes)

    def pop_scope(self) -> None:
        level = len(self.scopes)
        for name in self.scopes.pop():
            variable = self.table.get(name)
            if variable is not None and variable.level == level:
                self.remove(name)

    def bind_temporarily(self, bindings: dict[str, str]) -> None:
        """Put the assignments before a command into the innermost scope."""
        for name, value in bindings.items():
            variable = self.writable(name, len(self.scopes))
            variable.text, variable.flags = value, TEMPORARY
            self.export(variable)

    def make_lasting(self, name: str) -> None:
        """Copy a temporary binding into the one that it hides."""
        temporary = self.table[name]
        below = self.writable(name, temporary.shadowed.level if temporary.shadowed else 0)
        below.text, below.array, below.flags = temporary.text, temporary.array, temporary.flags & ~TEMPORARY

    def export(self, variable: Variable) -> None:
        variable.flags |= EXPORTED
        self._environment = None

    def environment(self) -> dict[str, str]:
        """The exported variables. The result is shared: don't change it."""
        if self._environment is None:
            self._environment = {}
            for name, visible in self.table.items():
                variable: Variable | None = visible
                while variable is not None and not (variable.flags & EXPORTED and variable.has_value()):
                    variable = variable.shadowed
                if variable is not None and variable.array is None:
                    self._environment[name] = variable.text or variable.target or ""
        return self._environment
