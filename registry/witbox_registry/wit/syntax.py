"""WIT source as a tree. Unlike in `types`, a type that has a name is known here only by that name."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

PRIMITIVES = ("bool", "s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f32", "f64", "char", "string")
KEYWORDS = frozenset(
    {
        *PRIMITIVES,
        *("as", "async", "borrow", "constructor", "enum", "error-context", "export", "flags", "from", "func"),
        *("future", "import", "include", "interface", "list", "map", "option", "own", "package", "record"),
        *("resource", "result", "static", "stream", "tuple", "type", "use", "variant", "with", "world"),
    }
)
LABEL = r"(?:[a-z][a-z0-9]*|[A-Z][A-Z0-9]*)(?:-(?:[a-z0-9]+|[A-Z0-9]+))*"


def escaped(label: str) -> str:
    return f"%{label}" if label in KEYWORDS else label


@dataclass(frozen=True, order=True)
class PackageName:
    namespace: str
    name: str
    version: str = ""

    def __str__(self) -> str:
        return f"{self.namespace}:{self.name}{self.suffix}"

    @property
    def suffix(self) -> str:
        return f"@{self.version}" if self.version else ""

    @property
    def source(self) -> str:
        return f"{escaped(self.namespace)}:{escaped(self.name)}{self.suffix}"


@dataclass(frozen=True, order=True)
class ItemName:
    """An interface or a world. `place` is the file and the line that named it."""

    package: PackageName
    name: str
    place: str = field(default="", compare=False)

    @classmethod
    def parse(cls, text: str) -> ItemName | None:
        """Read a name as a binary spells it. A plain name, with no package, gives None."""
        path, _, version = text.partition("@")
        package, slash, name = path.partition("/")
        namespace, colon, short = package.partition(":")
        return cls(PackageName(namespace, short, version), name) if slash and colon else None

    def __str__(self) -> str:
        return f"{self.package.namespace}:{self.package.name}/{self.name}{self.package.suffix}"

    @property
    def source(self) -> str:
        namespace, short = escaped(self.package.namespace), escaped(self.package.name)
        return f"{namespace}:{short}/{escaped(self.name)}{self.package.suffix}"


@dataclass(frozen=True)
class Named:
    name: str
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class Builtin:
    """A primitive, or one of `list`, `option`, `result`, `tuple`, `own` and `borrow`."""

    name: str
    arguments: tuple[TypeRef | None, ...] = ()


TypeRef: TypeAlias = Named | Builtin


@dataclass(frozen=True)
class Member:
    """A field, a case, a flag or a parameter."""

    name: str
    type: TypeRef | None
    docs: str = ""


@dataclass(frozen=True)
class FunctionDef:
    """`name` is as a binary spells it. A method's first parameter is `self`."""

    name: str
    parameters: tuple[Member, ...]
    result: TypeRef | None
    docs: str = ""

    @property
    def role(self) -> str:
        """`constructor`, `method` or `static`. Empty for a function that belongs to no resource."""
        return self.name.rpartition("]")[0].removeprefix("[")

    @property
    def resource(self) -> str:
        return self.name.partition("]")[2].partition(".")[0]

    @property
    def label(self) -> str:
        return self.name.rpartition("]")[2].rpartition(".")[2]


@dataclass(frozen=True)
class TypeDef:
    """`kind` is the keyword that declared it. An alias has its target as its one member."""

    kind: str
    name: str
    members: tuple[Member, ...] = ()
    docs: str = ""


@dataclass(frozen=True)
class Use:
    interface: ItemName
    name: str


@dataclass
class InterfaceDef:
    name: str
    docs: str = ""
    types: dict[str, TypeDef | Use] = field(default_factory=dict)
    functions: dict[str, FunctionDef] = field(default_factory=dict)

    def used(self) -> Iterator[ItemName]:
        return (item.interface for item in self.types.values() if isinstance(item, Use))


Extern: TypeAlias = ItemName | FunctionDef | InterfaceDef
"""What a world imports or exports: an interface by name, a function, or an interface written in place."""


@dataclass
class WorldDef:
    name: str
    docs: str = ""
    types: dict[str, TypeDef | Use] = field(default_factory=dict)
    imports: dict[str, Extern] = field(default_factory=dict)
    exports: dict[str, Extern] = field(default_factory=dict)
    includes: list[tuple[ItemName, dict[str, str]]] = field(default_factory=list)
    """Each world with the new names that `with` gives to its items."""


@dataclass
class PackageDef:
    name: PackageName
    docs: str = ""
    interfaces: dict[str, InterfaceDef] = field(default_factory=dict)
    worlds: dict[str, WorldDef] = field(default_factory=dict)
    references: list[ItemName] = field(default_factory=list)
    """Every interface and world that its text names."""
