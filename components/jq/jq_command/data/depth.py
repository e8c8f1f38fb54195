"""The limit on nesting. Python's C code has none, and overflows the stack not far past this one."""

import re

MAX_DEPTH = 10_000
_STRIDE = 4096
_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def may_be_too_deep(text: str) -> bool:
    """A quick estimate for JSON text, which errs towards yes by at most `_STRIDE` levels."""
    return len(text) > MAX_DEPTH and _piles_up(text) and _piles_up(_STRING.sub("", text))


def _piles_up(text: str) -> bool:
    brackets = text.encode(errors="ignore").translate(_AS_SQUARE, _NOT_BRACKETS)
    depth = 0
    for start in range(0, len(brackets), _STRIDE):
        opened = brackets.count(b"[", start, start + _STRIDE)
        if depth + opened > MAX_DEPTH:
            return True
        depth += opened - (_STRIDE - opened)
    return False
