"""The tools that a sandbox offers a model. Schemas, MCP and the framework adapters all come from here."""

import re
import zlib
from collections.abc import Container, Mapping
from functools import partial
from typing import Any

from witbox._agents.excerpts import shorten
from witbox._agents.shell_tools import SHELL_TOOLS, save_output
from witbox._agents.tool import Tool, ToolResult
from witbox._errors import UnknownTarget
from witbox._sandbox import Sandbox
from witbox._setup import Setup, Target
from witbox._values import to_json, to_plain
from witbox._values.containers import Record
from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError, did_you_mean

__all__ = ["Tool", "ToolResult", "Toolkit", "offers_shell"]

_MAX_NAME = 64


class Toolkit:
    def __init__(self, setup: Setup, expose: str = "both") -> None:
        self._offers_shell = offers_shell(setup, expose)
        self.tools: dict[str, Tool] = dict(SHELL_TOOLS) if self._offers_shell else {}
        if expose != "shell":
            rulebook = setup.rulebook(None)
            for owner, target in setup.catalog.targets():
                name = f"{owner}__{target.signature.name}" if target.package else owner
                rules = rulebook.describe(target.name) if rulebook else ""
                self.tools[_portable(name, self.tools)] = self._function_tool(target, rules)

    def call(self, box: Sandbox, name: str, arguments: Mapping[str, Any] | str | None) -> ToolResult:
        """`arguments` may be the text of a JSON object. A mistake by the model comes back as a result."""
        box._kernel.check_open()
        try:
            tool = self._find(name)
            if isinstance(arguments, str):
                return tool.use(box, tool.signature.parse_json(arguments))
            return tool.use(box, tool.signature.decode({} if arguments is None else arguments))
        except WitboxError as error:
            return ToolResult(self._shown(box, str(error)), is_error=True)

    def _find(self, name: str) -> Tool:
        if name not in self.tools:
            near = str(name)[: 2 * _MAX_NAME]
            raise UnknownTarget(f"There is no tool {near!r}.{did_you_mean(near, self.tools)}")
        return self.tools[name]

    def _function_tool(self, target: Target, rules: str) -> Tool:
        signature, package = target.signature, target.package
        owner, function = (str(package.name), signature.name) if package else (target.name, None)
        # A structured result must be an object.
        is_object = isinstance(signature.result, Record)

        def use(box: Sandbox, arguments: Mapping[str, Any]) -> ToolResult:
            value = to_plain(box.call(owner, function, arguments))
            text = self._shown(box, value if isinstance(value, str) and value else to_json(value))
            return ToolResult(
                text, data=value if is_object and isinstance(value, dict) else {"result": value}
            )

        wrapped = {
            "type": "object",
            "properties": {"result": signature.output_schema},
            "required": ["result"],
        }
        docs = signature.docs or (package and package.package.manifest.description) or f"Call {target.name}."
        description = f"{docs}\n\nRules: {rules}." if rules else docs
        return Tool(description, signature, signature.output_schema if is_object else wrapped, use)

    def _shown(self, box: Sandbox, text: str) -> str:
        """Without the shell's tools a model could not get the rest, so then nothing is cut."""
        text = text.encode(errors="backslashreplace").decode()
        return shorten(text, partial(save_output, box)) if self._offers_shell else text


def offers_shell(setup: Setup, expose: str) -> bool:
    Entry(expose, "expose").choice("shell", "tools", "both")
    if expose == "shell" and setup.plan.shell is None:
        raise WitboxError("This sandbox has no shell to expose. Add std:sh to its packages.")
    return expose != "tools" and setup.plan.shell is not None


def _portable(name: str, taken: Container[str]) -> str:
    """Model APIs allow 64 letters, digits, _ and -. A name that is too long or taken ends in its hash."""
    plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
    if len(plain) <= _MAX_NAME and plain not in taken and plain not in SHELL_TOOLS:
        return plain
    return f"{plain[: _MAX_NAME - 9]}_{zlib.crc32(name.encode()):08x}"
