"""Putting edited functions into a package's last build, which is many times quicker than building it again.

A snapshot holds whatever the imports did, so an edit is taken only if they would do the same again. It must
lie in the bodies of functions that they never ran, and change nothing else that the build goes by.
`witbox_guest._build.edits` is the other half.
"""

import ast
import json
import marshal
import zlib
from collections.abc import Container, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from types import CodeType

from witbox_registry.binary.sections import custom_section, with_custom_section
from witbox_registry.build.python.adapters import choose_adapters
from witbox_registry.build.python.immortals import snapshot_position
from witbox_registry.build.python.modules import GUEST, Module, mentions
from witbox_registry.build.settings import Settings
from witbox_registry.build.sources import digest_of, source_digest, source_files
from witbox_registry.document import Entry, parse_json
from witbox_registry.manifest import PACKAGE_FILE, PackageFile
from witbox_registry.names import Digest
from witbox_registry.needs import Needs

SECTION = "witbox:edits"
"""Only the toolchain that wrote it reads it, so it has no version of its own."""
SLOT_SIZE = 128 << 10

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class _Outline:
    """One module of a build, less the bodies that may change."""

    source: str
    """The digest of the whole file."""
    fixed: str
    """The digest of all that must stay the same."""
    editable: list[int]
    """Places among the module's outermost functions."""
    starts: list[int]
    """The first line of each of those."""
    lines: list[int]
    """The first line of every function, apart from those inside the editable ones."""

    @classmethod
    def read(cls, entry: Entry) -> "_Outline":
        fields = entry.fields("source", "fixed", *(lists := ("editable", "starts", "lines")))
        numbers = ([each.integer() for each in fields[key].elements()] for key in lists)
        return cls(fields["source"].text(), fields["fixed"].text(), *numbers)


class Sources:
    """A package's source as it is now. `own` has its files, by their paths in the guest."""

    def __init__(self, package: PackageFile, settings: Settings, own: Mapping[str, Path]) -> None:
        self.modules = {name: path.read_bytes() for name, path in own.items() if name.endswith(".py")}
        others = [(name, path) for name, path in own.items() if name not in self.modules]
        others += (
            [(f"/{name}", path) for name, path in source_files(settings.wit).items()] if settings.wit else []
        )
        dependencies = [str(_folder_digest(package.paths[name])) for name in sorted(package.paths)]
        self._others = digest_of(others, package.manifest.readme, *dependencies)
        self._needs = package.manifest.needs

    def with_outlines(self, component: bytes) -> bytes:
        """Turn the guest's report, which a fresh build has as its section, into what `patched` needs."""
        address, *reported = (custom_section(component, SECTION) or b"").decode().splitlines()
        idle: dict[str, set[tuple[str, int]]] = {}
        for line, function, name in (each.split(" ", 2) for each in reported):
            idle.setdefault(name, set()).add((function, int(line)))
        outlines = {}
        for name, places in idle.items():
            if tree := _parsed(self.modules[name]):
                editable = [at for at, node in enumerate(_outermost(tree)) if _place(node) in places]
                outlines[name] = asdict(self._outline(name, tree, editable))
        section = {"slot": int(address), "rest": self._rest(outlines), "modules": outlines}
        return with_custom_section(component, SECTION, json.dumps(section, separators=(",", ":")).encode())

    def patched(self, component: bytes) -> bytes | None:
        """An earlier build with this source's functions in it, or None if more than those has changed."""
        if (payload := custom_section(component, SECTION)) is None:
            return None
        fields = parse_json(payload, SECTION).fields("slot", "rest", "modules")
        built = {name: _Outline.read(entry) for name, entry in fields["modules"].table().items()}
        if fields["rest"].text() != self._rest(built) or built.keys() - self.modules.keys():
            return None
        edits = []
        for name, old in built.items():
            if str(Digest.of(source := self.modules[name])) == old.source:
                continue
            tree = _parsed(source)
            if tree is None or (new := self._outline(name, tree, old.editable)).fixed != old.fixed:
                return None
            names = [node.name for at, node in enumerate(_outermost(tree)) if at in old.editable]
            edited = dict(zip(zip(names, old.starts, strict=False), new.starts, strict=False))
            edits.append((name, source, edited, dict(zip(old.lines, new.lines, strict=False))))
        content = zlib.compress(marshal.dumps(edits, 2))  # Every Python reads this version.
        start = snapshot_position(component, fields["slot"].integer(), SLOT_SIZE)
        if start is None or len(content) > SLOT_SIZE:
            return None
        return component[:start] + content + component[start + len(content) :]

    def _rest(self, outlined: Container[str]) -> str:
        """The digest of all but these modules."""
        plain = [f"{name} {Digest.of(text)}" for name, text in self.modules.items() if name not in outlined]
        return str(Digest.of(json.dumps([str(self._others), *sorted(plain)]).encode()))

    def _outline(self, name: str, tree: ast.Module, editable: list[int]) -> _Outline:
        """It empties the editable bodies in `tree`, apart from their docstrings."""
        functions = [node for at, node in enumerate(_outermost(tree)) if at in editable]
        places = set(map(_place, functions))
        # A function can take new code only if that is of the same kind, with the same closure.
        codes = [code for code in _codes(_compiled(tree)) if (code.co_name, code.co_firstlineno) in places]
        fixed = [[(code.co_flags, code.co_freevars) for code in codes], _imports(name, tree, self._needs)]
        for node in functions:
            node.body = [ast.Expr(ast.Constant(ast.get_docstring(node, clean=False)))]
        return _Outline(
            str(Digest.of(self.modules[name])),
            str(Digest.of(repr([*fixed, ast.dump(tree)]).encode())),
            editable,
            list(map(_first_line, functions)),
            [_first_line(node) for node in ast.walk(tree) if isinstance(node, _Function | ast.Lambda)],
        )


def _folder_digest(folder: Path) -> Digest:
    return (
        source_digest(folder) if (folder / PACKAGE_FILE).exists() else digest_of(source_files(folder).items())
    )


def _parsed(source: bytes) -> ast.Module | None:
    """None if it has a mistake, which a whole build will then explain."""
    try:
        _compiled(tree := ast.parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree


def _compiled(tree: ast.Module) -> CodeType:
    return compile(tree, "", "exec", dont_inherit=True)


def _imports(name: str, tree: ast.Module, needs: Needs) -> list[object]:
    """What the build takes from function bodies, to choose the component's imports and its modules."""
    module = Module(name, name, name.rpartition("/")[0].replace("/", "."), tree)
    mentioned = set(mentions(module))
    ours = {dotted for dotted in mentioned if dotted.startswith((GUEST, "wit_world"))}
    imported = ours | set(mentions(module, attributes=False))
    return [sorted(imported), choose_adapters(mentioned, needs)]


def _outermost(node: ast.AST) -> Iterator[_Function]:
    """Functions and methods, but not those that are defined inside a function."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _outermost(child)


def _codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from (constant, *_codes(constant))


def _place(node: _Function) -> tuple[str, int]:
    return node.name, _first_line(node)


def _first_line(node: _Function | ast.Lambda) -> int:
    """As in a code object, where a function starts at its first decorator."""
    return int(min(each.lineno for each in [node, *getattr(node, "decorator_list", ())]))
