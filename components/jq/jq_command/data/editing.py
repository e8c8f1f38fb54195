"""Getting, setting and deleting by path. Values are shared freely, so an edit works on copies."""

from typing import Any

from purejq import JqError

from jq_command.data.depth import MAX_DEPTH
from jq_command.data.values import NUMBERS, Value, cannot_index, index, kind, span

MAX_INDEX = 2**29 - 1
Path = list[Any]


def checked_path(path: Value) -> Path:
    if type(path) is not list:
        raise JqError("Path must be specified as an array")
    if len(path) > MAX_DEPTH:
        raise JqError("Path too deep")
    return path


def get_path(value: Value, path: Path) -> Value:
    for key in path:
        value = index(value, key)
    return value


class Draft:
    """A value under a run of edits. Each container on the way is copied once, and then changed in place."""

    def __init__(self, root: Value) -> None:
        self.root = root
        self._copies: dict[int, Value] = {}

    def get(self, path: Path) -> Value:
        value = get_path(self.root, path)
        if id(value) in self._copies or (path and type(path[-1]) is dict):
            self._copies.clear()  # Whoever is given it may keep it.
        return value

    def set(self, path: Path, value: Value) -> None:
        containers = [self.root]
        for key in path[:-1]:
            containers.append(index(containers[-1], key))
        for container, key in zip(reversed(containers), reversed(path), strict=False):
            value = self._with(container, key, value)
        self.root = value

    def keep_only_root(self) -> None:
        """Carry on in place at the top, though parts below it may now be shared."""
        self._copies = {id(self.root): self.root} if id(self.root) in self._copies else {}

    def own(self, container: Value) -> Value:
        if id(container) not in self._copies:
            container = container.copy()
            self._copies[id(container)] = container
        return container

    def _with(self, container: Value, key: Value, value: Value) -> Value:
        if container is None and type(key) in (str, dict, *NUMBERS):
            container = {} if type(key) is str else []
        if type(container) is dict and type(key) is str:
            container = self.own(container)
        elif type(container) is list and type(key) in NUMBERS:
            container = self.own(container)
            key = _make_room(container, key)
        elif type(container) is list and type(key) is dict:
            if type(value) is not list:
                raise JqError("A slice of an array can only be assigned another array")
            container, key = self.own(container), span(key, len(container))
        elif type(container) is str and type(key) is dict:
            raise JqError("Cannot update string slices")
        elif type(container) is list and type(key) is list:
            raise JqError("Cannot update field at array index of array")
        else:
            raise cannot_index(container, key)
        container[key] = value
        return container


def _make_room(array: list[Value], number: float) -> int:
    if number != number:
        raise JqError("Cannot set array element at NaN index")
    if number > MAX_INDEX:
        raise JqError("Array index too large")
    if number <= -len(array) - 1:
        raise JqError("Out of bounds negative array index")
    array.extend([None] * (int(number) + 1 - len(array)))
    return int(number)


def set_path(root: Value, path: Value, value: Value) -> Value:
    draft = Draft(root)
    draft.set(checked_path(path), value)
    return draft.root


def delete_paths(root: Value, paths: Value) -> Value:
    if type(paths) is not list:
        raise JqError("Paths must be specified as an array")
    for path in paths:
        if type(path) is not list:
            raise JqError(f"Path must be specified as array, not {kind(path)}")
        checked_path(path)
    return _without(root, paths, 0) if all(paths) else None


def _without(value: Value, paths: list[Path], depth: int) -> Value:
    """Every position is that in the original, however much is deleted before it."""
    below: dict[str, list[Path]] = {}
    for path in paths:
        if len(path) > depth + 1:
            below.setdefault(repr(path[depth]), []).append(path)
    draft = Draft(value)
    for group in below.values():
        step = [group[0][depth]]
        if (inner := draft.get(step)) is not None:
            draft.set(step, _without(inner, group, depth + 1))
    return _without_keys(draft.root, [path[depth] for path in paths if len(path) == depth + 1])


def _without_keys(container: Value, keys: list[Value]) -> Value:
    if container is None or not keys:
        return container
    if type(container) is dict:
        remaining = container.copy()
        for key in keys:
            if type(key) is not str:
                raise JqError(f"Cannot delete {kind(key)} field of object")
            remaining.pop(key, None)
        return remaining
    if type(container) is not list:
        raise JqError(f"Cannot delete fields from {kind(container)}")
    positions = range(len(container))
    doomed: set[int] = set()
    for key in keys:
        if type(key) is dict:
            doomed.update(positions[span(key, len(container))])
        elif type(key) not in NUMBERS:
            raise JqError(f"Cannot delete {kind(key)} element of array")
        elif -len(container) <= key < len(container):
            doomed.add(positions[int(key)])
    return [item for position, item in enumerate(container) if position not in doomed]
