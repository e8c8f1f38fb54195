"""What `witbox new` writes for each language: the [build] table, and the source."""

import json
from typing import Literal, TypeAlias, get_args

from witbox_registry.errors import WitboxError
from witbox_registry.manifest import Kind
from witbox_registry.names import Name
from witbox_registry.wit.syntax import PackageName, escaped

Language: TypeAlias = Literal["python", "sh", "c", "js"]
LANGUAGES: tuple[Language, ...] = get_args(Language)

PYTHON_BUILD = '[build]\nmodule = "app"\n'

_TOOL = '''\
from witbox_guest import tool


@tool
def greet(name: str) -> str:
    """Greet someone.

    Args:
        name: Who to greet.
    """
    return f"Hello, {name}!"
'''

_TOOL_TEST = """\
from witbox_guest.testing import fake  # First, so that app can import what only a sandbox has.

import app


def test_greet():
    with fake():  # It also takes settings, secrets, env, http, tools and imports.
        assert app.greet("Ada") == "Hello, Ada!"
"""

_COMMAND = """\
from witbox_guest import command


@command
def main(argv: list[str]) -> int:
    print(f"Hello, {' '.join(argv[1:]) or 'world'}!")
    return 0
"""

_COMMAND_TEST = """\
from witbox_guest.testing import fake  # First, so that app can import what only a sandbox has.

import app


def test_main(capsys):
    with fake():  # It also takes settings, secrets, env, http, tools and imports.
        assert app.main(["hello", "Ada"]) == 0
    assert capsys.readouterr().out == "Hello, Ada!\\n"
"""

_SCRIPT = """\
#!/bin/bash
set -euo pipefail

echo "Hello, ${*:-world}!"
"""

_C = """\
#include <stdio.h>

int main(int argc, char **argv) {
    printf("Hello, %s!\\n", argc > 1 ? argv[1] : "world");
    return 0;
}
"""

_JS = """\
export function greet(name) {
  return `Hello, ${name}!`;
}
"""

_JS_WORLD = """\
package {package};

world {world} {{
    /// Greet someone.
    export greet: func(name: string) -> string;
}}
"""

_JCO = "jco componentize app.js --wit wit --backend qjs --backend-qjs-disable-async -o out.wasm"


def starter(name: Name, language: Language, kind: Kind | None) -> tuple[str, dict[str, str]]:
    """The tables that follow [package], and the other files by path."""
    match language, kind:
        case "python", None | "tool":
            return PYTHON_BUILD, {"app.py": _TOOL, "test_app.py": _TOOL_TEST}
        case "python", "command":
            return PYTHON_BUILD, {"app.py": _COMMAND, "test_app.py": _COMMAND_TEST}
        case "sh", None | "command":
            return '[build]\nscript = "main.sh"\n', {"main.sh": _SCRIPT}
        case "c", None | "command":
            return '[build]\nc = ["main.c"]\n', {"main.c": _C}
        case "js", None | "tool":
            package = PackageName(name.namespace, name.short).source
            return (
                "# The build needs jco: npm install --global @bytecodealliance/jco\n"
                f'[build]\ncommand = {json.dumps(_JCO.split())}\nwasm = "out.wasm"\n',
                {
                    "app.js": _JS,
                    "wit/world.wit": _JS_WORLD.format(package=package, world=escaped(name.short)),
                    ".gitignore": "dist/\nout.wasm\n",
                },
            )
    raise WitboxError(f"--language {language} doesn't start a package of the kind {kind}. Leave out --kind.")
