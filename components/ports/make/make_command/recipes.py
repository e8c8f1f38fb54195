"""Running a target's recipe."""

import os
import re

from unixkit.streams import stdout

from make_command import messages, shell
from make_command.messages import Failed, Location
from make_command.options import Options
from make_command.rules import Recipe, Rules
from make_command.variables import Expander, Origin

_OUT_OF_DATE = 1
_PREFIX = re.compile(r"[ \t@+-]*")
_LINE_BREAK = re.compile(r"(?<!\\)\n")
_EXPORTABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Runner:
    def __init__(self, expander: Expander, rules: Rules, options: Options) -> None:
        self._expander, self._rules, self._options = expander, rules, options
        self.pretence = next((option for option in ("-q", "-t", "-n") if option in options), None)
        """The option, if any, that keeps commands from running."""
        self.commands_started = 0

    def run(self, target: str, recipe: Recipe) -> None:
        """Run it in the current scope, or raise `Failed`."""
        expander, commands = self._expander, []
        is_one_shell = ".ONESHELL" in self._rules.explicit
        for index, line in enumerate(["\n".join(recipe.lines)] if is_one_shell else recipe.lines):
            where = recipe.where._replace(line=recipe.where.line and recipe.where.line + index)
            with expander.within(expander.scope, where):
                text = expander.expand(line)
            marks = _split_prefix(line)[0] + "+" * ("$(MAKE)" in line or "${MAKE}" in line)
            for part in [text] if is_one_shell else _LINE_BREAK.split(text):
                own_marks, command = _split_prefix(part)
                if is_one_shell:
                    command = "\n".join(_split_prefix(inner)[1] for inner in _LINE_BREAK.split(command))
                if command.strip():
                    commands.append((command, marks + own_marks, where))
        environment = self._environment() if commands else {}
        for command, marks, where in commands:
            self._run_command(target, command, marks, where, environment)

    def _run_command(
        self, target: str, command: str, marks: str, where: Location, env: dict[str, str]
    ) -> None:
        pretence = None if "+" in marks else self.pretence
        if pretence == "-q":
            raise Failed(_OUT_OF_DATE)
        if pretence == "-t":
            return
        self.commands_started += 1
        if self.pretence == "-n" or not ("@" in marks or self.is_silent(target)):
            stdout.print(command)
        if pretence or not (status := shell.run(self._expander, command, env)):
            return
        if self.pretence == "-q" and status == _OUT_OF_DATE:
            raise Failed(_OUT_OF_DATE)
        if not ("-" in marks or "-i" in self._options or self._rules.applies(".IGNORE", target)):
            messages.complain(f"*** [{where}: {target}] Error {status}")
            raise Failed
        if not self.is_silent():
            messages.complain(f"[{where}: {target}] Error {status} (ignored)")

    def is_silent(self, target: str = "") -> bool:
        return "-s" in self._options or self._rules.applies(".SILENT", target)

    def _environment(self) -> dict[str, str]:
        expander = self._expander
        exports_all = self._rules.exports_all or ".EXPORT_ALL_VARIABLES" in self._rules.explicit
        environment = {"SHELL": os.environ["SHELL"]} if "SHELL" in os.environ else {}
        for name in expander.scope.names():
            if not (variable := expander.find(name)):
                continue
            exported = variable.exported
            if exported is None and (outermost := expander.globals.variables.get(name)):
                exported = outermost.exported
            if exported is None and name != "SHELL" and _EXPORTABLE.fullmatch(name):
                is_ours = variable.origin in (Origin.DEFAULT, Origin.AUTOMATIC)
                exported = variable.origin == Origin.COMMAND_LINE or (exports_all and not is_ours)
            if exported:
                is_inherited = variable.origin in (Origin.ENVIRONMENT, Origin.ENVIRONMENT_OVERRIDE)
                environment[name] = variable.value if is_inherited else expander.value(name)
        return environment | {"MAKELEVEL": str(messages.level() + 1)}


def _split_prefix(line: str) -> tuple[str, str]:
    """The marks @, - and + that start a command, and the rest."""
    prefix = _PREFIX.match(line)
    assert prefix
    return prefix[0], line[prefix.end() :]
