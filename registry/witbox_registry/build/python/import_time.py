"""Finding where a program reads its environment as it is imported.

The build imports the program and saves the result, so such a value is the build's and never the sandbox's.
"""

import ast
from collections.abc import Iterator

from witbox_registry.build.python.modules import GUEST, Definition, Module, Program, is_script_only

_ENVIRONMENTS = ("os.environ", "os.environb")
_READERS = {
    *("os.getenv", "os.getenvb", "os.path.expandvars", f"{GUEST}.secret"),
    *(f"{table}.{method}" for table in _ENVIRONMENTS for method in ("copy", "get", "items", "pop")),
}
_SETTING = f"{GUEST}.setting"
_MAX_WARNINGS = 10


def early_reads(program: Program, main: str) -> list[str]:
    """A warning for each place in the author's own modules, and in the functions that those call."""
    pending: list[tuple[Module, ast.AST]] = [
        (module, module.tree)
        for module in program.reach(main, only_own=True)[0]
        if program.is_own(module.name)
    ]
    warnings = {}
    for module, scope in pending:
        for node in _run_by(scope):
            if read := _read(node, module, program):
                warnings[module.label, getattr(node, "lineno", 1)] = read
            callee = program.meaning(node.func, module) if isinstance(node, ast.Call) else None
            if isinstance(callee, Definition) and program.is_own(callee.module.name):
                bodies = [(callee.module, function) for function in _functions_run(callee.node)]
                pending += [body for body in bodies if body not in pending]
    return [
        f"warning: {label}:{line} reads {read} at import time. That happens once, during the build, "
        "so it never sees a sandbox's value. Read it inside a function."
        for (label, line), read in sorted(warnings.items())[:_MAX_WARNINGS]
    ]


def _read(node: ast.AST, module: Module, program: Program) -> str | None:
    """What this expression reads, in words, if it reads a variable or a setting."""

    def is_environment(operand: ast.expr) -> bool:
        return program.meaning(operand, module) in _ENVIRONMENTS

    match node:
        case ast.Call(function, arguments) if program.meaning(function, module) == _SETTING:
            return f"the setting {_literal(arguments)}".strip()
        case ast.Call(function, arguments) if program.meaning(function, module) in _READERS:
            name = _literal(arguments)
        case ast.Call(ast.Name("dict"), [table]) if is_environment(table):
            name = ""
        case ast.Subscript(table, key, ast.Load()) if is_environment(table):
            name = _literal([key])
        case ast.Compare(key, [ast.In() | ast.NotIn()], [table]) if is_environment(table):
            name = _literal([key])
        case _:
            return None
    return f"the environment variable {name}" if name else "the environment"


def _literal(arguments: list[ast.expr]) -> str:
    match arguments:
        case [ast.Constant(str(text)), *_]:
            return text[:100]
    return ""


def _run_by(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run when a module or a function does: of a nested function, only its heading."""
    pending: list[ast.AST] = list(getattr(scope, "body", ()))
    while pending:
        yield (node := pending.pop())
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                pending += [node.args, *node.decorator_list]
            case ast.Lambda():
                pending.append(node.args)
            case ast.If() if is_script_only(node):
                pending += node.orelse
            case _:
                pending += ast.iter_child_nodes(node)


def _functions_run(called: ast.AST) -> list[ast.FunctionDef]:
    if isinstance(called, ast.ClassDef):
        methods = (item for item in called.body if isinstance(item, ast.FunctionDef))
        return [method for method in methods if method.name in ("__init__", "__post_init__")]
    return [called] if isinstance(called, ast.FunctionDef) else []
