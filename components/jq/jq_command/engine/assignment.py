"""`=`, `|=` and the arithmetic assignments."""

from collections.abc import Callable, Iterable

from jq_command.data.editing import Draft, delete_paths
from jq_command.data.values import Value, add
from jq_command.engine.binding import Fold, Variable
from jq_command.engine.control import Alternative
from jq_command.engine.filters import (
    Apply,
    Binary,
    Collect,
    Constant,
    Env,
    Filter,
    Identity,
    Index,
    Object,
    Pipe,
    valid_paths,
)


class Assign(Filter):
    """`combine` makes the new value from the old one and the right side. Without it, this is plain `=`."""

    def __init__(
        self, target: Filter, right: Filter, combine: Callable[[Value, Value], Value] | None
    ) -> None:
        self.target, self.right, self.combine = target, right, combine
        self.single = right.single

    def one(self, value: Value, env: Env) -> Value:
        return self.apply(Draft(value), self.right.one(value, env), env)

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        return (self.apply(Draft(value), right, env) for right in self.right.each(value, env))

    def apply(self, draft: Draft, right: Value, env: Env) -> Value:
        for path in list(valid_paths(self.target, draft.root, env)):
            draft.set(path, self.combine(draft.get(path), right) if self.combine else right)
        return draft.root


class Update(Filter):
    single = True

    def __init__(self, target: Filter, change: Filter) -> None:
        self.target, self.change = target, change

    def one(self, value: Value, env: Env) -> Value:
        draft, emptied = Draft(value), []
        for path in valid_paths(self.target, value, env):
            for changed in self.change.each(draft.get(path), env):
                draft.set(path, changed)
                break
            else:
                emptied.append(path)
        return delete_paths(draft.root, emptied)


class Accumulate(Fold):
    """A `reduce` that adds to its state or assigns into it. Copying that at each step would be quadratic."""

    @staticmethod
    def fits(fold: Fold) -> bool:
        step = fold.step
        adds = isinstance(step, Binary) and step.function is add and isinstance(step.left, Identity)
        if not (isinstance(step, Assign | Binary) and (adds or isinstance(step, Assign))):
            return False
        return fold.single and fold.binder.is_simple and step.single and not _may_hold_input(step.right)

    def one(self, value: Value, env: Env) -> Value:
        step = self.step
        assert isinstance(step, Assign | Binary)
        draft = Draft(self.start.one(value, env))
        for item in self.source.each(value, env):
            inner = (item, env)
            right = step.right.one(draft.root, inner)
            if isinstance(step, Assign):
                step.apply(draft, right, inner)
                draft.keep_only_root()
            elif type(right) is type(draft.root) and type(right) in (list, dict):
                draft.root = draft.own(draft.root)
                (draft.root.extend if type(right) is list else draft.root.update)(right)
            else:
                draft.root = add(draft.root, right)
        return draft.root


def _may_hold_input(source: Filter) -> bool:
    """Whether a result might contain the input itself, and not just parts of it."""
    if isinstance(source, Constant | Variable):
        return False
    if isinstance(source, Index):
        return not isinstance(source.base, Identity) and _may_hold_input(source.base)
    if isinstance(source, Pipe):
        return _may_hold_input(source.left)
    if isinstance(source, Collect):
        return _may_hold_input(source.body)
    if isinstance(source, Alternative):
        return _may_hold_input(source.left) or _may_hold_input(source.right)
    return not isinstance(source, Apply | Object) or any(map(_may_hold_input, source.operands))
