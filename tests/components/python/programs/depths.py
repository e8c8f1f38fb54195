import ast
import json
import pickle


class Link:
    def __init__(self, following):
        self.following = following


def chain(wrap):
    value = None
    for _ in range(150_000):
        value = wrap(value)
    return value


def outcome(action):
    try:
        action()
    except RecursionError:
        return "too deep"
    return "done"


print([outcome(lambda: json.loads(opening * 1_000_000)) for opening in ("[", '{"a":')])  # noqa: B023
print([outcome(lambda: parse("1" + "+1" * 200_000)) for parse in (ast.parse, eval)])  # noqa: B023
for wrap in (lambda inner: [inner], lambda inner: (inner,), lambda inner: {"a": inner}):
    first, second = chain(wrap), chain(wrap)
    uses = [repr, json.dumps, pickle.dumps, second.__eq__]
    print([outcome(lambda: use(first)) for use in uses])  # noqa: B023
for wrap in (Link, lambda inner: lambda: inner, lambda inner: frozenset([inner])):
    print("freed", type(chain(wrap)).__name__)
