from collections import Counter

from witbox_guest import tool


@tool
def count(text: str, most: int = 2) -> dict[str, int]:
    """Count the commonest words."""
    return dict(Counter(text.split()).most_common(most))
