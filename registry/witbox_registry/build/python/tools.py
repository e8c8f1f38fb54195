"""Finding the functions under `@tool`, and giving each a WIT signature."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from witbox_registry.build.python.classes import Slot, shown_default
from witbox_registry.build.python.docstrings import split_docstring
from witbox_registry.build.python.hints import Hint, Hints, Unsupported
from witbox_registry.build.python.modules import GUEST, Module, Program, top_level
from witbox_registry.build.python.naming import is_label, kebab, snake
from witbox_registry.errors import WitboxError
from witbox_registry.wit.syntax import Builtin, FunctionDef

_TOOL = f"{GUEST}.tool"


@dataclass(frozen=True)
class Tool:
    module: Module
    node: ast.FunctionDef

    @property
    def label(self) -> str:
        return kebab(self.node.name)

    def error(self, problem: str) -> WitboxError:
        return self.module.error(self.node, f"in the tool {self.node.name}, {problem}")

    def describe(self, hints: Hints) -> tuple[FunctionDef, dict[str, Any]]:
        """Its signature, and the plan for calling it."""
        summary, documented = split_docstring(ast.get_docstring(self.node))
        try:
            parameters, shapes = hints.members(self._parameters(documented), "parameter")
        except Unsupported as error:
            raise self.error(str(error)) from None
        result = self._result(hints)
        # It can always fail, so that starting to raise ToolError never changes a published signature.
        outcome = Builtin("result", (result.type, Builtin("string")))
        plan = {
            "module": self.module.name,
            "function": self.node.name,
            "method": snake(self.label),
            "parameters": shapes,
            "result": result.shape,
        }
        return FunctionDef(self.label, parameters, outcome, summary), plan

    def _parameters(self, documented: dict[str, str]) -> Iterator[Slot]:
        written = self.node.args
        if unnamed := next(filter(None, [*written.posonlyargs, written.vararg, written.kwarg]), None):
            raise self.error(f"the parameter {unnamed.arg} can't be passed by name. Use plain parameters.")
        required = [None] * (len(written.args) - len(written.defaults))
        defaults = [*required, *written.defaults, *written.kw_defaults]
        for each, default in zip([*written.args, *written.kwonlyargs], defaults, strict=True):
            docs = documented.get(each.arg, "")
            yield Slot(each.arg, self.module, each.annotation, bool(default), shown_default(default), docs)

    def _result(self, hints: Hints) -> Hint:
        if self.node.returns is None:
            raise self.error("the result has no type hint. Add one, such as -> str, or -> None.")
        try:
            return hints.read(self.node.returns, self.module, f"{self.label}-result")
        except Unsupported as error:
            raise self.error(f"the return value: {error}") from None


def find_tools(modules: Iterable[Module], program: Program) -> list[Tool]:
    tools: dict[str, Tool] = {}
    for module in modules:
        for node in top_level(module.tree.body):
            if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                continue
            called = [each.func for each in node.decorator_list if isinstance(each, ast.Call)]
            if any(program.meaning(each, module) == _TOOL for each in called):
                raise module.error(node, "@tool takes no arguments. Write it without parentheses.")
            if not any(program.meaning(each, module) == _TOOL for each in node.decorator_list):
                continue
            if isinstance(node, ast.AsyncFunctionDef):
                raise module.error(node, f"the tool {node.name} is async. Make it a plain function.")
            tool = Tool(module, node)
            if not is_label(tool.label):
                raise tool.error("the name can't be spelled in WIT. Use ASCII letters and digits.")
            if (other := tools.setdefault(tool.label, tool)) is not tool:
                raise tool.error(
                    f"the name is taken by {other.module.label}:{other.node.lineno}. Rename one."
                )
    return list(tools.values())
