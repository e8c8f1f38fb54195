"""What can be told of a regular expression's matches from its tree alone."""

import re
from collections.abc import Iterator
from itertools import combinations, groupby

from unixkit.regex_syntax import Anchor, Backreference, Branches, Char, CharSet, Group, Node, Repeat

_MAX_COMPARED = 30
_TO_THE_END = (Anchor(r"\Z"), Repeat(CharSet("."), 0, None))


def required_literals(branches: Branches) -> list[str]:
    """Strings of which every match holds at least one, or none if that can't be said.

    Looking for these first is many times faster than letting `re` try each position.
    """
    literals: list[str] = []
    for branch in branches:
        if not (choices := literal_choices([branch])):
            return []
        literals += choices[0]
    return literals


def literal_choices(branches: Branches) -> list[list[str]]:
    """Every answer that `required_literals` could give, the most promising first."""
    if len(branches) != 1:
        return [literals] if (literals := required_literals(branches)) else []
    choices: list[list[str]] = []
    for is_char, nodes in groupby(branches[0], lambda node: isinstance(node, Char)):
        if is_char:
            choices.append(["".join([node.text for node in nodes if isinstance(node, Char)])])
            continue
        for node in nodes:
            while isinstance(node, Repeat) and node.least:
                node = node.item
            if isinstance(node, Group):
                choices += literal_choices(node.branches)
    return sorted(choices, key=lambda choice: len(choice) / 2 - min(map(len, choice)))


def may_stop_short(branches: Branches, *, ignore_case: bool, multiline: bool) -> bool:
    """Whether the first match that backtracking finds might not be the longest that starts there."""
    if not multiline and all(branch and _ungrouped(branch)[-1] in _TO_THE_END for branch in branches):
        return False
    return _is_ambiguous(branches, ignore_case)


def _is_ambiguous(branches: Branches, ignore_case: bool) -> bool:
    """Whether, at any depth, two ways through the pattern might both match at one place."""
    if len(branches) > _MAX_COMPARED:
        return True
    if not all(_diverge(first, second, ignore_case) for first, second in combinations(branches, 2)):
        return True
    for branch in map(_ungrouped, branches):
        repeated: list[Char | CharSet] = []
        for node in branch:
            item = node
            while isinstance(item, Repeat):
                item = item.item
            if isinstance(item, Group):
                comes_again = isinstance(node, Repeat) and (node.most != 1 or node.item is not item)
                if _is_ambiguous(item.branches, ignore_case):
                    return True
                if _may_be_starved(item, repeated, comes_again, ignore_case):
                    return True
            repeated += _optional_leaves(node)
    return False


def _may_be_starved(
    group: Group, repeated: list[Char | CharSet], comes_again: bool, ignore_case: bool
) -> bool:
    """Whether an earlier repeat might take what the group needs, as in `a*(ab)?`."""
    branches = list(map(_ungrouped, group.branches))
    needed = [next(_opening(branch), CharSet(".")) for branch in branches]
    if comes_again:  # Then its own repeats come before its next turn.
        repeated = [*repeated, *_optional_leaves(group)]
        needed += [node for branch in branches for node in branch if isinstance(node, Char | CharSet)]
    return len(repeated) > _MAX_COMPARED or any(
        _may_overlap(need, leaf, ignore_case) for need in needed for leaf in repeated
    )


def _ungrouped(branch: list[Node]) -> list[Node]:
    """Without the parentheses that only capture."""
    nodes: list[Node] = []
    for node in branch:
        only_captures = isinstance(node, Group) and len(node.branches) == 1 and node.branches[0]
        nodes += _ungrouped(only_captures) if only_captures else [node]
    return nodes


def _optional_leaves(node: Node, is_optional: bool = False) -> Iterator[Char | CharSet]:
    """The characters that a repeat might take or leave."""
    if isinstance(node, Char | CharSet) and is_optional:
        yield node
    elif isinstance(node, Repeat):
        yield from _optional_leaves(node.item, is_optional or node.least != node.most)
    elif isinstance(node, Group):
        for branch in node.branches:
            for inner in branch:
                yield from _optional_leaves(inner, is_optional)


def _diverge(first: list[Node], second: list[Node], ignore_case: bool) -> bool:
    pairs = zip(_opening(first), _opening(second), strict=False)
    return not all(_may_overlap(one, other, ignore_case) for one, other in pairs)


def _may_overlap(one: Char | CharSet, other: Char | CharSet, ignore_case: bool) -> bool:
    if isinstance(one, CharSet):
        return isinstance(other, CharSet) or _may_overlap(other, one, ignore_case)
    if isinstance(other, Char):
        return one.text.lower() == other.text.lower() if ignore_case else one == other
    return bool(re.match(other.source, one.text, re.DOTALL | (re.IGNORECASE if ignore_case else 0)))


def _opening(branch: list[Node]) -> Iterator[Char | CharSet]:
    """What the first characters of every match must be, for as far as that is certain."""
    for node in branch:
        if isinstance(node, Char | CharSet):
            yield node
        elif not isinstance(node, Anchor):
            if isinstance(node, Repeat) and node.least and isinstance(node.item, Char | CharSet):
                yield node.item
            return


def can_be_empty(branches: Branches) -> bool:
    return any(all(map(_node_can_be_empty, branch)) for branch in branches)


def _node_can_be_empty(node: Node) -> bool:
    if isinstance(node, Repeat):
        return not node.least or _node_can_be_empty(node.item)
    if isinstance(node, Group):
        return can_be_empty(node.branches)
    return isinstance(node, Anchor | Backreference)


def has_varying_empty_match(branches: Branches) -> bool:
    """Whether an empty match could touch another match."""
    if len(branches) == 1 and all(isinstance(node, Anchor) for node in branches[0]):
        return False
    return can_be_empty([branch for branch in branches if len(branches) > 1 or branch[:1] != [Anchor("^")]])
