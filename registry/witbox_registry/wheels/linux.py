"""Judging whether a Linux wheel is of any use without its compiled code, from its sources alone.

Many projects compile a part for speed and fall back on Python. Whether the rest really imports is checked
later, in the guest. This finds those that would import and then fail, as lxml would.
"""

import re
from collections.abc import Iterator, Mapping

_EXTENSION = r"([\w/]+)(\.[\w-]+)?\.so"
_IMPORT = r"(?m)^(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|.*)"
"""One that isn't indented, and so is outside any `try`, `if` or function."""
_NOT_PUBLIC = r"(^|\.)(_\w*|tests?|testing)(\.|$)|__mypyc$"
_PROGRAM = b"\x7fELF"


def works_without_extensions(files: Mapping[str, bytes]) -> bool:
    sources = {_module(name): name for name in files if name.endswith(".py")}
    extensions = {_module(found[1]) for name in files if (found := re.fullmatch(_EXTENSION, name))}
    has_programs = any(content.startswith(_PROGRAM) and ".so" not in name for name, content in files.items())
    if has_programs or not (sources and extensions):
        return False
    imports = {module: set(_imports(name, files[name])) for module, name in sources.items()}
    broken = extensions - sources.keys()
    while more := {module for module in sources.keys() - broken if imports[module] & broken}:
        broken |= more
    entrances = [
        module
        for module in broken
        if ("." not in module or sources.get(module, "").endswith("/__init__.py"))
        and not re.search(_NOT_PUBLIC, module)
    ]
    return not entrances and len(broken & sources.keys()) * 2 < len(sources)


def _module(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _imports(path: str, content: bytes) -> Iterator[str]:
    folders = path.split("/")[:-1]
    for source, names in re.findall(_IMPORT, content.decode(errors="replace")):
        dots = len(source) - len(source.lstrip("."))
        base = [*(folders[: len(folders) - dots + 1] if dots else []), *filter(None, [source[dots:]])]
        yield ".".join(base)
        yield from (".".join([*base, name]) for name in re.findall(r"(?:^|[(,])\s*([\w.]+)", names))
