"""Reading WIT source. Names in other packages are not looked up here: `library` does that."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import TypeVar

from witbox_registry.errors import WitboxError
from witbox_registry.wit.syntax import (
    PRIMITIVES,
    Builtin,
    Extern,
    FunctionDef,
    InterfaceDef,
    ItemName,
    Member,
    Named,
    PackageDef,
    PackageName,
    TypeDef,
    TypeRef,
    Use,
    WorldDef,
)
from witbox_registry.wit.tokens import Tokens

MAX_DEPTH = 64
_TYPE_KEYWORDS = ("type", "record", "variant", "enum", "flags", "resource")
_BEYOND_WASI_0_2 = ("async", "future", "stream", "error-context", "map")

_Item = TypeVar("_Item")


def parse_files(files: Mapping[str, str]) -> list[PackageDef]:
    """The package that these files make up together, followed by any that are nested in them."""
    readers = [_FileReader(Tokens(text, filename)) for filename, text in files.items()]
    headers = [header for reader in readers if (header := reader.header())]
    if not headers:
        raise WitboxError(f"{next(iter(files))}: no package is named. Start with `package NAMESPACE:NAME;`.")
    if len(names := sorted({str(header.name) for header in headers})) > 1:
        raise WitboxError(f"{', '.join(files)}: the files of one folder name both {names[0]} and {names[1]}.")
    package = next((header for header in headers if header.docs), headers[0])
    return [package, *(nested for reader in readers for nested in reader.read_into(package))]


def with_version(text: str, version: str, filename: str) -> str:
    """The source, with this version added to its `package` line if that has none."""
    tokens = Tokens(text, filename)
    if (tokens.ahead(0), tokens.ahead(4)) != ("package", ";"):
        return text
    end = tokens.all[4].offset
    return f"{text[:end]}@{version}{text[end:]}"


def _is_named(type: TypeRef | None, name: str) -> bool:
    return isinstance(type, Named) and type.name == name


class _FileReader:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._package = PackageDef(PackageName("", ""))
        self._aliases: dict[str, ItemName] = {}

    def header(self) -> PackageDef | None:
        tokens = self._tokens
        docs = tokens.next.docs
        if tokens.accept("package"):
            name = self._package_name()
            if tokens.expect(";", "{") == ";":
                return PackageDef(name, docs)
        tokens.position = 0
        return None

    def read_into(self, package: PackageDef, closing: str = "") -> list[PackageDef]:
        """Add this file's items to `package`, and return the packages nested in it."""
        tokens, nested = self._tokens, []
        self._package = package
        self._read_aliases()
        while tokens.next.text != closing:
            docs, is_stable = self._preamble()
            keyword = tokens.expect("interface", "world", "use", *([] if closing else ["package"]))
            if keyword == "use":
                self._alias()
            elif keyword == "package":
                nested.append(PackageDef(self._package_name(), docs))
                tokens.expect("{")
                _FileReader(tokens).read_into(nested[-1], "}")
                tokens.expect("}")
            else:
                self._package_item(keyword, docs, package if is_stable else deepcopy(package))
        return nested

    def _package_item(self, keyword: str, docs: str, package: PackageDef) -> None:
        name = self._tokens.label()
        if name in package.interfaces or name in package.worlds:
            raise self._tokens.error(f"{name} is defined twice.")
        if keyword == "interface":
            package.interfaces[name] = self._interface(name, docs)
        else:
            package.worlds[name] = self._world(name, docs)

    def _read_aliases(self) -> None:
        """A top-level `use` holds for the whole file, even above itself."""
        tokens, depth = self._tokens, 0
        start = tokens.position
        while depth >= 0 and tokens.next.kind != "end":
            if depth == 0 and tokens.accept("use"):
                self._alias()
            else:
                depth += {"{": 1, "}": -1}.get(tokens.next.text, 0)
                tokens.position += 1
        tokens.position = start

    def _alias(self) -> None:
        target = self._item_name()
        self._aliases[self._tokens.label() if self._tokens.accept("as") else target.name] = target
        self._tokens.expect(";")

    def _preamble(self) -> tuple[str, bool]:
        """An item's docs, and whether its gates let it in. Those under `@unstable` are left out."""
        tokens, is_stable = self._tokens, True
        docs = tokens.next.docs
        while tokens.accept("@"):
            is_stable &= tokens.expect("since", "deprecated", "unstable") != "unstable"
            tokens.separated("(", self._gate_argument, ")")
            docs = docs or tokens.next.docs
        return docs, is_stable

    def _gate_argument(self) -> str:
        key = self._tokens.expect("version", "feature")
        self._tokens.expect("=")
        return self._tokens.version() if key == "version" else self._tokens.label()

    def _block(self) -> Iterator[tuple[str, bool]]:
        self._tokens.expect("{")
        while not self._tokens.accept("}"):
            yield self._preamble()

    def _package_name(self) -> PackageName:
        namespace = self._tokens.label()
        self._tokens.expect(":")
        name = PackageName(namespace, self._tokens.label(), self._version())
        if not (namespace.islower() and name.name.islower()):
            raise self._tokens.error(f"{name} is not a package's name. Write it in lower case.")
        return name

    def _version(self) -> str:
        return self._tokens.version() if self._tokens.accept("@") else ""

    def _item_name(self) -> ItemName:
        tokens = self._tokens
        place = tokens.place
        if tokens.ahead(1) == ":":
            package = self._package_name()
            tokens.expect("/")
            label = tokens.label()
            name = ItemName(replace(package, version=self._version()), label, place)
        else:
            label = tokens.label()
            name = self._aliases.get(label) or ItemName(self._package.name, label, place)
        self._package.references.append(name)
        return name

    def _interface(self, name: str, docs: str) -> InterfaceDef:
        interface = InterfaceDef(name, docs)
        for item_docs, is_stable in self._block():
            target = interface if is_stable else InterfaceDef(name)
            if not self._type_item(target, item_docs):
                label = self._tokens.label()
                self._tokens.expect(":")
                self._add(target.functions, label, self._function(label, item_docs), target.types)
        return interface

    def _world(self, name: str, docs: str) -> WorldDef:
        world = WorldDef(name, docs)
        for item_docs, is_stable in self._block():
            target = world if is_stable else WorldDef(name)
            scope = InterfaceDef(name, types=target.types)
            if self._type_item(scope, item_docs):
                target.imports.update(scope.functions)
            elif (keyword := self._tokens.expect("import", "export", "include")) == "include":
                target.includes.append(self._include())
            else:
                self._add(target.imports if keyword == "import" else target.exports, *self._extern(item_docs))
        return world

    def _include(self) -> tuple[ItemName, dict[str, str]]:
        world = self._item_name()
        if self._tokens.expect(";", "with") == ";":
            return world, {}
        renames = dict(self._tokens.separated("{", self._renamed, "}"))
        self._tokens.accept(";")
        return world, renames

    def _extern(self, docs: str) -> tuple[str, Extern]:
        tokens = self._tokens
        if tokens.ahead(1) != ":" or tokens.ahead(2) not in ("func", "async", "interface"):
            name = self._item_name()
            tokens.expect(";")
            return str(name), name
        label = tokens.label()
        tokens.expect(":")
        return label, self._interface(label, docs) if tokens.accept("interface") else self._function(
            label, docs
        )

    def _renamed(self) -> tuple[str, str]:
        name = self._tokens.label()
        return name, self._tokens.label() if self._tokens.accept("as") else name

    def _type_item(self, scope: InterfaceDef, docs: str) -> bool:
        """Read a `use` or a type's definition, if one is next."""
        tokens = self._tokens
        if tokens.ahead(1) == ":" or not (keyword := tokens.accept("use", *_TYPE_KEYWORDS)):
            return False
        if keyword == "use":
            source = self._item_name()
            tokens.expect(".")
            for name, local in tokens.separated("{", self._renamed, "}"):
                self._add(scope.types, local, Use(source, name), scope.functions)
            tokens.expect(";")
            return True
        name = tokens.label()
        self._add(scope.types, name, TypeDef(keyword, name, self._members(keyword), docs), scope.functions)
        if keyword == "resource" and not tokens.accept(";"):
            for method_docs, is_stable in self._block():
                method = self._method(name, method_docs)
                self._add(scope.functions if is_stable else {}, method.name, method)
        return True

    def _members(self, keyword: str) -> tuple[Member, ...]:
        if keyword == "resource":
            return ()
        if keyword == "type":
            self._tokens.expect("=")
            target = self._type()
            self._tokens.expect(";")
            return (Member("", target),)
        members = self._member_list("{", keyword, "}")
        if not members and keyword in ("variant", "enum"):
            raise self._tokens.error(f"the {keyword} that ends here is empty. Give it at least one member.")
        return members

    def _member_list(self, opening: str, keyword: str, closing: str) -> tuple[Member, ...]:
        members: dict[str, Member] = {}

        def read_member() -> None:
            docs, name, payload = self._tokens.next.docs, self._tokens.label(), None
            if keyword in ("record", "func"):
                self._tokens.expect(":")
                payload = self._type()
            elif keyword == "variant" and self._tokens.accept("("):
                payload = self._type()
                self._tokens.expect(")")
            self._add(members, name, Member(name, payload, docs))

        self._tokens.separated(opening, read_member, closing)
        return tuple(members.values())

    def _method(self, resource: str, docs: str) -> FunctionDef:
        tokens = self._tokens
        if tokens.accept("constructor"):
            constructor = self._signature(f"[constructor]{resource}", docs)
            made = constructor.result
            if made and not (
                isinstance(made, Builtin) and made.name == "result" and _is_named(made.arguments[0], resource)
            ):
                raise tokens.error(f"a constructor returns nothing, or result<{resource}, ...>.")
            return replace(constructor, result=made or Named(resource))
        name = tokens.label()
        if name.lower() == resource.lower():
            raise tokens.error(f"{name} is the name of its own resource. Rename the function.")
        tokens.expect(":")
        if tokens.accept("static"):
            return self._function(f"[static]{resource}.{name}", docs)
        method = self._function(f"[method]{resource}.{name}", docs)
        if any(parameter.name.lower() == "self" for parameter in method.parameters):
            raise tokens.error(f"the method {name} already has the parameter self. Leave it out.")
        return replace(
            method, parameters=(Member("self", Builtin("borrow", (Named(resource),))), *method.parameters)
        )

    def _function(self, name: str, docs: str) -> FunctionDef:
        self._refuse_later_features()
        self._tokens.expect("func")
        return self._signature(name, docs)

    def _signature(self, name: str, docs: str) -> FunctionDef:
        parameters = self._member_list("(", "func", ")")
        result = self._type() if self._tokens.accept("->") else None
        self._tokens.expect(";")
        return FunctionDef(name, parameters, result, docs)

    def _type(self, depth: int = 0) -> TypeRef:
        tokens = self._tokens
        self._refuse_later_features()
        if depth > MAX_DEPTH:
            raise tokens.error(f"types nest more than {MAX_DEPTH} deep. Give the inner ones names.")
        if name := tokens.accept(*PRIMITIVES):
            return Builtin(name)
        if not (name := tokens.accept("list", "option", "own", "borrow", "tuple", "result")):
            place = tokens.place
            return Named(tokens.label(), place)
        if name == "result" and tokens.next.text != "<":
            return Builtin(name, (None, None))
        arguments = tokens.separated(
            "<", lambda: None if name == "result" and tokens.accept("_") else self._type(depth + 1), ">"
        )
        most = {"tuple": len(arguments), "result": 2}.get(name, 1)
        if not 1 <= len(arguments) <= most or arguments[-1] is None:
            raise tokens.error(f"{name} has the wrong number of types between < and >.")
        return Builtin(name, (*arguments, *[None] * (most - len(arguments))))

    def _refuse_later_features(self) -> None:
        if (word := self._tokens.next.text) in _BEYOND_WASI_0_2:
            raise self._tokens.error(f"{word} is not part of WASI 0.2, which is what witbox runs.")

    def _add(self, items: dict[str, _Item], name: str, item: _Item, *others: Mapping[str, object]) -> None:
        if any(
            spelling in scope for scope in (items, *others) for spelling in (name, name.lower(), name.upper())
        ):
            raise self._tokens.error(f"{name} is defined twice.")
        items[name] = item
