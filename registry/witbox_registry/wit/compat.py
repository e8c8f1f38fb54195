"""Whether one interface or function can stand in for another.

The component model has no subtyping of values, so any change to a type that is in use is a
mismatch, even a new field or case. Extra functions and types are fine.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from witbox_registry.errors import WitboxError
from witbox_registry.names import Version
from witbox_registry.wit import types
from witbox_registry.wit.render import type_name

_Member = types.Function | types.Interface
_Part = types.Type | types.Resource | None


def mismatches(wanted: _Member, offered: _Member) -> list[str]:
    """One phrase for each thing that an importer wants and a provider lacks. Versions aren't compared."""
    return _Comparison(wanted, offered, "{offered} where {wanted} is expected").problems()


def breaking_changes(old: types.World, new: types.World) -> list[str]:
    """One phrase for each change to the exports that would break a user of `old`."""
    changes = []
    for name, before in old.exports.items():
        namesakes = [other for other in new.exports if types.unversioned(other) == types.unversioned(name)]
        successor = name if name in namesakes else next((n for n in namesakes if _succeeds(n, name)), None)
        if successor is None:
            changes.append(f"{name} became {', '.join(namesakes)}" if namesakes else f"{name} was removed")
            continue
        comparison = _Comparison(
            before, new.exports[successor], "{offered} where it was {wanted}", "was removed"
        )
        prefix = f"{types.unversioned(name)}: " if isinstance(before, types.Interface) else ""
        changes += [prefix + problem for problem in comparison.problems()]
    return changes


def _succeeds(new: str, old: str) -> bool:
    try:
        return Version.parse(new.partition("@")[2]).stands_in_for(Version.parse(old.partition("@")[2]))
    except WitboxError:
        return False


@dataclass(frozen=True)
class _Comparison:
    wanted: _Member
    offered: _Member
    contrast: str
    absence: str = "is missing"

    def problems(self) -> list[str]:
        wanted, offered = self.wanted, self.offered
        if isinstance(wanted, types.Interface) and isinstance(offered, types.Interface):
            return list(self._interface(wanted, offered))
        if isinstance(wanted, types.Function) and isinstance(offered, types.Function):
            return list(self._function(wanted, offered))
        return [self._differs(wanted.name, _kind(wanted), _kind(offered))]

    def _differs(self, place: str, wanted: str, offered: str) -> str:
        return f"{place} is {self.contrast.format(wanted=wanted, offered=offered)}"

    def _interface(self, wanted: types.Interface, offered: types.Interface) -> Iterator[str]:
        for name, declared in wanted.types.items():
            if name in offered.types:
                yield from self._type(f"type {name}", declared, offered.types[name])
            else:
                yield f"type {name} {self.absence}"
        for name, function in wanted.functions.items():
            if name in offered.functions:
                yield from self._function(function, offered.functions[name])
            else:
                yield f"function {name} {self.absence}"

    def _function(self, wanted: types.Function, offered: types.Function) -> Iterator[str]:
        place = f"function {wanted.name}"
        if wanted.is_async != offered.is_async:
            yield self._differs(place, _kind(wanted), _kind(offered))
        yield from self._labelled(place, "parameter", _fields(wanted.parameters), _fields(offered.parameters))
        yield from self._type(f"{place}: the result", wanted.result, offered.result)

    def _labelled(
        self, place: str, noun: str, wanted: Sequence[tuple[str, _Part]], offered: Sequence[tuple[str, _Part]]
    ) -> Iterator[str]:
        before, after = ("(" + ", ".join(label for label, _ in side) + ")" for side in (wanted, offered))
        if before != after:
            yield self._differs(f"{place}: the list of {noun}s", before, after)
            return
        for (label, wanted_type), (_, offered_type) in zip(wanted, offered, strict=True):
            yield from self._type(f"{place}: {noun} {label}", wanted_type, offered_type)

    def _type(self, place: str, wanted: _Part, offered: _Part) -> Iterator[str]:
        match wanted, offered:
            case types.Record(before), types.Record(after):
                yield from self._labelled(place, "field", _fields(before), _fields(after))
            case types.Variant(cases), types.Variant(other_cases):
                yield from self._labelled(place, "case", cases, other_cases)
            case (types.Enum(labels), types.Enum(others)) | (types.Flags(labels), types.Flags(others)):
                noun = "case" if isinstance(wanted, types.Enum) else "flag"
                yield from self._labelled(place, noun, _bare(labels), _bare(others))
            case (types.List(item), types.List(other)) | (types.Option(item), types.Option(other)):
                yield from self._type(f"{place}: the item", item, other)
            case types.Tuple(items), types.Tuple(other_items) if len(items) == len(other_items):
                for position, pair in enumerate(zip(items, other_items, strict=True)):
                    yield from self._type(f"{place}: item {position}", *pair)
            case types.Result(ok, err), types.Result(other_ok, other_err):
                yield from self._type(f"{place}: the ok value", ok, other_ok)
                yield from self._type(f"{place}: the error", err, other_err)
            case types.Handle(resource, owned), types.Handle(other_resource, also_owned) if (
                owned == also_owned
            ):
                yield from self._type(place, resource, other_resource)
            case _ if wanted != offered and not self._same_resource(wanted, offered):
                yield self._differs(place, _spelled(wanted), _spelled(offered))

    def _same_resource(self, wanted: _Part, offered: _Part) -> bool:
        """An interface may be linked to one of another name, whose own resources then stand for its own."""
        return (
            isinstance(wanted, types.Resource)
            and wanted.interface == types.unversioned(self.wanted.name)
            and offered == types.Resource(types.unversioned(self.offered.name), wanted.name)
        )


def _fields(fields: tuple[types.Field, ...]) -> list[tuple[str, _Part]]:
    return [(field.name, field.type) for field in fields]


def _bare(labels: tuple[str, ...]) -> list[tuple[str, _Part]]:
    return [(label, None) for label in labels]


def _kind(member: _Member) -> str:
    if isinstance(member, types.Interface):
        return "an interface"
    return "an async function" if member.is_async else "a function"


def _spelled(part: _Part) -> str:
    match part:
        case None:
            return "nothing"
        case types.Resource(interface, name):
            return f"resource {name} of {interface or 'the world'}"
        case types.Record() | types.Variant() | types.Enum() | types.Flags() if part.name:
            return f"{type(part).__name__.lower()} {part.name}"
    return type_name(part)
