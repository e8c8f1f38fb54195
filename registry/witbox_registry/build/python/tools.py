"""Finding the functions under `@tool`, and giving each a WIT signature."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from witbox_registry.build.python.classes import Slot, shown_default
from witbox_registry.build.python.docstrings import split_docstring
from witbox_registry.build.python.hints import NO_TYPE, SUPPORTED, Hints
from witbox_registry.build.python.modules import GUEST, Module, Program, top_level
from witbox_registry.build.python.naming import is_label, kebab, snake
from witbox_registry.build.python.problems import MAX_PROBLEMS, Problems, Unsupported
from witbox_registry.build.python.shapes import forms
from witbox_registry.build.python.stand_ins import HOOK
from witbox_registry.errors import WitboxError
from witbox_registry.wit.syntax import Builtin, FunctionDef
from witbox_registry.wit.types import RESULT

_TOOL = f"{GUEST}.tool"


class Description(NamedTuple):
    """What the build derives from one tool's source."""

    signature: FunctionDef
    plan: dict[str, Any]
    """How `witbox_guest` calls it."""
    forms: dict[str, str]


@dataclass(frozen=True)
class Tool:
    """A function under `@tool`."""

    module: Module
    node: ast.FunctionDef | ast.AsyncFunctionDef

    @property
    def label(self) -> str:
        return kebab(self.node.name)

    @property
    def is_async(self) -> bool:
        return isinstance(self.node, ast.AsyncFunctionDef)

    def error(self, problem: str) -> WitboxError:
        return self.module.error(self.node, f"in the tool {self.node.name}, {problem}")

    def describe(self, hints: Hints) -> Description:
        summary, documented = split_docstring(ast.get_docstring(self.node))
        with Problems() as problems:
            with problems.under():
                self._check_spelling()
            with problems.under():
                parameters, members = hints.members(self._parameters(documented), "parameter")
            with problems.under("the return value"):
                result = hints.read(
                    self.node.returns or ast.Constant(None), self.module, f"{self.label}-result"
                )
        # It can always fail, so that starting to raise ToolError never changes a published signature.
        outcome = Builtin("result", (result.type, Builtin("string")))
        plan = {
            "module": self.module.name,
            "function": self.node.name,
            "method": snake(self.label),
            "parameters": members,
            "result": result.shape,
            "is_async": self.is_async,
        }
        paths = dict(forms(result.shape, RESULT))
        for parameter, member in zip(parameters, members, strict=True):
            paths.update(forms(member["shape"], parameter.name))
        return Description(FunctionDef(self.label, parameters, outcome, summary), plan, paths)

    def _check_spelling(self) -> None:
        written = self.node.args
        problems = [
            f"the parameter {unnamed.arg} can't be passed by name. Use plain parameters."
            for unnamed in filter(None, [*written.posonlyargs, written.vararg, written.kwarg])
        ]
        if self.node.returns is None:
            problems.append("the result has no type hint. Add one, such as -> str, or -> None.")
        if problems:
            raise Unsupported(*problems)

    def _parameters(self, documented: dict[str, str]) -> Iterator[Slot]:
        written = self.node.args
        defaults = [*[None] * len(written.args), *written.defaults][len(written.defaults) :]
        for each, default in zip(
            [*written.args, *written.kwonlyargs], [*defaults, *written.kw_defaults], strict=True
        ):
            docs = documented.get(each.arg, "")
            yield Slot(each.arg, self.module, each.annotation, bool(default), shown_default(default), docs)


def describe_tools(tools: Iterable[Tool], hints: Hints) -> list[Description]:
    """One error lists what is wrong with all of them."""
    descriptions, lines = [], list[str]()
    for tool in tools:
        try:
            descriptions.append(tool.describe(hints))
        except Unsupported as error:
            lines += (str(tool.error(problem)) for problem in error.args)
    if lines:
        advice = [SUPPORTED] if any(line.endswith(NO_TYPE) for line in lines) else []
        raise WitboxError("\n".join([*lines[:MAX_PROBLEMS], *advice]))
    return descriptions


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
            tool = Tool(module, node)
            if not is_label(tool.label):
                raise tool.error("the name can't be spelled in WIT. Use ASCII letters and digits.")
            if tool.label == HOOK:
                raise tool.error("the name is one that componentize-py exports itself. Rename the tool.")
            if (other := tools.setdefault(tool.label, tool)) is not tool:
                raise tool.error(
                    f"the name is taken by {other.module.label}:{other.node.lineno}. Rename one."
                )
    return list(tools.values())
