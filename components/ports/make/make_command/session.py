"""One reading of the makefiles, and the work that follows from it."""

import os

from make_command import messages
from make_command.assigning import assign
from make_command.functions import FUNCTIONS
from make_command.messages import Failed, MakeError
from make_command.options import Options, escaped
from make_command.reader import Makefile, Reader
from make_command.rules import Rules
from make_command.shell import DEFAULT_SHELL
from make_command.syntax import Assignment, file_names
from make_command.updater import NoRule, Updater, modified_time
from make_command.variables import Expander, Origin, Variable

_USUAL_NAMES = ("GNUmakefile", "makefile", "Makefile")
_FEATURES = (
    "target-specific order-only second-expansion else-if shortest-stem undefine oneshell grouped-target"
)
_OWN_VARIABLES = {
    "MAKE": "make",
    "MAKE_COMMAND": "make",
    "MAKE_HOST": "wasm32-wasi",
    "MAKE_VERSION": "4.3",
    "SHELL": DEFAULT_SHELL,
    ".FEATURES": _FEATURES,
    ".RECIPEPREFIX": "",
    ".SHELLFLAGS": "-c",
}
_BUILT_IN_VARIABLES = {
    "AR": "ar",
    "ARFLAGS": "rv",
    "AS": "as",
    "CC": "cc",
    "CPP": "$(CC) -E",
    "CXX": "g++",
    "LD": "ld",
    "LEX": "lex",
    "RM": "rm -f",
    "YACC": "yacc",
    "OUTPUT_OPTION": "-o $@",
    "COMPILE.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.cc": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c",
    "COMPILE.cpp": "$(COMPILE.cc)",
    "LINK.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.cc": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)",
    "LINK.cpp": "$(LINK.cc)",
    "LINK.o": "$(CC) $(LDFLAGS) $(TARGET_ARCH)",
}
_BUILT_IN_RULES = """
.SUFFIXES: .out .a .o .c .cc .cpp .y .l .s .S .h .info .dvi .tex .texi .sh
.c.o: ; $(COMPILE.c) $(OUTPUT_OPTION) $<
.cc.o: ; $(COMPILE.cc) $(OUTPUT_OPTION) $<
.cpp.o: ; $(COMPILE.cpp) $(OUTPUT_OPTION) $<
.o: ; $(LINK.o) $^ $(LOADLIBES) $(LDLIBS) -o $@
.c: ; $(LINK.c) $^ $(LOADLIBES) $(LDLIBS) -o $@
.cc: ; $(LINK.cc) $^ $(LOADLIBES) $(LDLIBS) -o $@
.cpp: ; $(LINK.cpp) $^ $(LOADLIBES) $(LDLIBS) -o $@
.sh:
\tcat $< >$@\x20
\tchmod a+x $@
"""


class Session:
    def __init__(self, options: Options, restarts: int) -> None:
        self._options, self._restarts = options, restarts
        self._expander, self._rules = Expander(FUNCTIONS), Rules()
        self._reader = Reader(self._expander, self._rules, options.include_folders)
        self._define_variables()
        self._read()
        self._updater = Updater(self._expander, self._rules, options)

    def remake_makefiles(self) -> bool:
        """Bring the makefiles themselves up to date, even under -n, and say whether any changed."""
        updater, makefiles = self._updater, self._reader.makefiles
        times = [modified_time(makefile.path) for makefile in makefiles]
        settings = updater.runner.pretence, updater.remakes_all, updater.keeps_going
        updater.runner.pretence, updater.keeps_going = None, False
        updater.remakes_all &= not self._restarts
        for makefile in reversed(makefiles):
            self._remake(makefile)
        updater.runner.pretence, updater.remakes_all, updater.keeps_going = settings
        phony = self._rules.listed(".PHONY")
        return any(
            modified_time(makefile.path) != time and not (makefile.was_read and makefile.path in phony)
            for makefile, time in zip(makefiles, times, strict=True)
        )

    def make_goals(self) -> int:
        updater, status = self._updater, 0
        for goal in self._goals():
            started = updater.runner.commands_started
            try:
                updater.update_goal(goal)
            except Failed as failure:
                if not updater.keeps_going:
                    raise
                status = max(status, failure.status)
                continue
            if updater.runner.commands_started == started and not (
                updater.runner.is_silent() or "-q" in self._options
            ):
                is_made = updater.has_recipe(goal)
                messages.say(f"'{goal}' is up to date." if is_made else f"Nothing to be done for '{goal}'.")
        return status

    def remove_intermediates(self) -> None:
        self._updater.remove_intermediates()

    def _define_variables(self) -> None:
        options, variables = self._options, self._expander.globals.variables
        defaults = _OWN_VARIABLES | ({} if "-R" in options else _BUILT_IN_VARIABLES)
        variables |= {name: Variable(value, Origin.DEFAULT, True) for name, value in defaults.items()}
        for name in "@%*<?^+":
            variables[f"{name}D"] = Variable(f"$(patsubst %/,%,$(dir ${name}))", Origin.AUTOMATIC, True)
            variables[f"{name}F"] = Variable(f"$(notdir ${name})", Origin.AUTOMATIC, True)
        origin = Origin.ENVIRONMENT_OVERRIDE if "-e" in options else Origin.ENVIRONMENT
        for name in os.environ.keys() - {"SHELL"}:
            variables[name] = Variable(os.environ[name], origin, is_recursive=True, exported=True)
        variables |= {
            "CURDIR": Variable(os.getcwd(), Origin.FILE),
            "MAKEFILE_LIST": Variable("", Origin.FILE),
            "MAKELEVEL": Variable(str(messages.level()), Origin.ENVIRONMENT),
        }
        if options.goals:
            variables["MAKECMDGOALS"] = Variable(" ".join(options.goals), Origin.DEFAULT)
        if self._restarts:
            variables["MAKE_RESTARTS"] = Variable(str(self._restarts), Origin.ENVIRONMENT)
        self._define_flags()
        for assignment in filter(None, map(Assignment.parse, options.assignments)):
            assign(self._expander, assignment, Origin.COMMAND_LINE)
        self._overrides = " ".join(
            escaped(f"{name}{'=' if variable.is_recursive else ':='}{variable.value}")
            for name, variable in reversed(variables.items())
            if variable.origin == Origin.COMMAND_LINE
        )

    def _define_flags(self, overrides: str = "") -> None:
        """`overrides` are the command line's variables, which other makes inherit too."""
        flags = self._options.flags()
        dashed = f"-{flags}" if flags[:1].strip() else flags.strip()
        flags += f" -- {overrides}" if overrides else ""
        self._expander.globals.variables |= {
            "MAKEFLAGS": Variable(flags, Origin.FILE, exported=True),
            "MFLAGS": Variable(dashed, Origin.FILE, exported=True),
        }
        self._expander.warns_of_undefined = "--warn-undefined-variables" in self._options

    def _read(self) -> None:
        options, reader = self._options, self._reader
        if "-r" not in options:
            reader.read_built_in(_BUILT_IN_RULES)
        for text in options.args.all("-E"):
            reader.read(text, None)
        for name in options.args.all("-f") or [*filter(os.path.exists, _USUAL_NAMES)][:1]:
            reader.include(name)
        had_rules = "-r" not in options
        options.take_flags(self._expander.value("MAKEFLAGS"))
        self._define_flags(self._overrides)
        if had_rules and "-r" in options:
            self._rules.forget_built_in()
        self._rules.convert_suffix_rules()

    def _remake(self, makefile: Makefile) -> None:
        try:
            self._updater.update_goal(makefile.path)
        except (NoRule, Failed):
            if makefile.is_optional:
                return
            if not makefile.was_read:
                messages.complain(f"{makefile.path}: No such file or directory", makefile.included_at)
            raise

    def _goals(self) -> list[str]:
        if self._options.goals:
            return [goal.removeprefix("./") or goal for goal in self._options.goals]
        goals = file_names(self._expander.value(".DEFAULT_GOAL"))
        if len(goals) > 1:
            raise MakeError(".DEFAULT_GOAL contains more than one target")
        if not goals:
            has_makefile = self._reader.makefiles or "-f" in self._options
            raise MakeError("No targets" if has_makefile else "No targets specified and no makefile found")
        return goals
