"""The root of witbox's errors, and the help that their messages share."""

from collections.abc import Iterable


class WitboxError(Exception):
    """A refusal. Its message names the cause and the remedy, and is fit to show as it is."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, offering the names near `word`. Empty if there is none."""
    from difflib import get_close_matches

    near = get_close_matches(word, sorted(known), n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(near)}?" if near else ""
