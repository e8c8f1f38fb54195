"""Splitting a docstring into its text and what it says of each parameter or field."""

import re
from textwrap import dedent

_HEADING = "(?:Args|Arguments|Parameters|Params|Keyword Args|Attributes)"
_GOOGLE = re.compile(rf"^{_HEADING}:[ \t]*\n((?:[ \t]+.*(?:\n|\Z)|\n)+)", re.MULTILINE)
_NUMPY = re.compile(rf"^{_HEADING}\n-{{3,}}\n((?:(?!.+\n-{{3,}}$).*(?:\n|\Z))*)", re.MULTILINE)
_SPHINX = re.compile(r"^:(param|ivar|var|type)\s+(?:[^:\n]+\s)?(\w+):(.*(?:\n[ \t]+.*)*)\n?", re.MULTILINE)
_GOOGLE_ENTRY = re.compile(r"^(\w+)[ \t]*(?:\(.*?\))?:(.*(?:\n+[ \t]+.*)*)", re.MULTILINE)
_NUMPY_ENTRY = re.compile(r"^(\w+)[ \t]*(?::.*)?((?:\n+[ \t]+.*)+)", re.MULTILINE)


def split_docstring(docstring: str | None) -> tuple[str, dict[str, str]]:
    """Google's, NumPy's and Sphinx's styles are all understood."""
    text = docstring or ""
    entries = [(name, said) for role, name, said in _SPHINX.findall(text) if role != "type"]
    text = _SPHINX.sub("", text)
    for section, entry in ((_GOOGLE, _GOOGLE_ENTRY), (_NUMPY, _NUMPY_ENTRY)):
        entries += (pair for body in section.findall(text) for pair in entry.findall(dedent(body)))
        text = section.sub("", text)
    return text.strip(), {name: " ".join(said.split()) for name, said in entries}
