"""The tools that a sandbox offers a model. Schemas, MCP and the framework adapters all come from here."""

import re
import zlib
from collections.abc import Container, Mapping
from typing import Any

from witbox._agents.context import Context
from witbox._agents.excerpts import shorten
from witbox._agents.shell_tools import SHELL_TOOLS
from witbox._agents.tool import Tool, ToolResult
from witbox._errors import UnknownTarget
from witbox._kernel.operations import call_work
from witbox._setup import Setup, Target
from witbox._values import to_json, to_plain
from witbox._values.containers import Record
from witbox._values.output import with_objects
from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError, did_you_mean

__all__ = ["Tool", "ToolResult", "Toolkit", "offers_shell"]

_MAX_NAME = 64
_RESERVED = ("run", "read_file", "write_file")
"""A function that is named `edit_file` keeps its name, and our own tool gets the hash."""


class Toolkit:
    """The tools of one `Setup` by name, with `expose` choosing the `shell`'s, the `tools`' or `both`."""

    def __init__(self, setup: Setup, expose: str = "both") -> None:
        self._offers_shell = offers_shell(setup, expose)
        self._functions: dict[str, Tool] = {}
        if expose != "shell":
            rulebook = setup.rulebook(None)
            for owner, target in setup.catalog.targets():
                name = f"{owner}__{target.signature.name}" if target.package else owner
                rules = rulebook.describe(target.name) if rulebook else ""
                self._functions[_portable(name, self._functions)] = self._function_tool(target, rules)
        self.tools: dict[str, Tool] = {}
        for name, tool in SHELL_TOOLS.items() if self._offers_shell else ():
            self.tools[_portable(name, self._functions) if name in self._functions else name] = tool
        self.tools |= self._functions

    def call(self, context: Context, name: str, arguments: Mapping[str, Any] | str | None) -> ToolResult:
        """`arguments` may be the text of a JSON object. A mistake by the model comes back as a result."""
        context.kernel.check_open()
        context.kernel.limits(context.timeout)  # A wrong time-out is the owner's mistake.
        try:
            tool = self._find(name)
            if isinstance(arguments, str):
                return tool.use(context, tool.signature.parse_json(arguments))
            return tool.use(context, tool.signature.decode({} if arguments is None else arguments))
        except WitboxError as error:
            return ToolResult(self._shown(context, str(error)), is_error=True)

    def may_cut(self, name: str) -> bool:
        """Whether a result's text can be an excerpt while its data is whole."""
        return self._offers_shell and name in self._functions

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

        def use(context: Context, arguments: Mapping[str, Any]) -> ToolResult:
            work = call_work(context.kernel, owner, function, arguments, context.on_stderr)
            value = to_plain(with_objects(context.box._perform(work, context.timeout)))
            text = self._shown(context, value if isinstance(value, str) and value else to_json(value))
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

    def _shown(self, context: Context, text: str) -> str:
        """Without the shell's tools a model could not get the rest, so then nothing is cut."""
        text = text.encode(errors="backslashreplace").decode()
        return shorten(text, context.save_output) if self._offers_shell else text


def offers_shell(setup: Setup, expose: str) -> bool:
    Entry(expose, "expose").choice("shell", "tools", "both")
    if expose == "shell" and setup.plan.shell is None:
        raise WitboxError("This sandbox has no shell to expose. Add std:sh to its packages.")
    return expose != "tools" and setup.plan.shell is not None


def _portable(name: str, taken: Container[str]) -> str:
    """Model APIs allow 64 letters, digits, _ and -. A name that is too long or taken ends in its hash."""
    plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
    if len(plain) <= _MAX_NAME and plain not in taken and plain not in _RESERVED:
        return plain
    return f"{plain[: _MAX_NAME - 9]}_{zlib.crc32(name.encode()):08x}"
