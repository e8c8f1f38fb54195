from pathlib import Path

from witbox_guest import tool, tools


@tool
def commonest(path: str) -> str:
    """Shout the word that a file has most of."""
    ((word, _),) = tools.words.count(text=Path(path).read_text(), most=1)
    return word.upper()
