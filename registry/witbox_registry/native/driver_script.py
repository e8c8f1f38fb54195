"""A script that meson runs as its compiler: `driver_script.py SETTINGS.json ARGUMENTS...`.

Compiling goes straight to clang. Linking is done here, because meson passes options for ELF linkers that
wasm-ld refuses, and because its checks must fail on a function that the guest lacks.
"""

import json
import os
import subprocess
import sys

_SOURCES = (".c", ".cc", ".cpp")


def main(settings_file: str, *arguments: str) -> int:
    with open(settings_file, "rb") as file:
        settings = json.load(file)
    clang, link = settings["compile"], settings["link"]
    if "-Wl,--version" in arguments:
        return subprocess.call([*link[:2], "--version"])
    if "-o" not in arguments or {"-c", "-E", "-S"} & set(arguments):
        os.execv(clang[0], [*clang, *arguments])

    place = arguments.index("-o")
    output, rest = arguments[place + 1], [*arguments[:place], *arguments[place + 2 :]]
    inputs = [name for name in rest if name.endswith((".o", ".a"))]
    if any(name.endswith(_SOURCES) for name in rest):  # One of meson's checks.
        flags = [flag for flag in rest if not flag.startswith(("-Wl,", "-l"))]
        if status := subprocess.call([*clang, *flags, "-c", "-o", f"{output}.o"]):
            return status
        strict = ["--unresolved-symbols=report-all", f"--allow-undefined-file={settings['libc_functions']}"]
        entries = ["--export-if-defined=__main_void", "--export-if-defined=__main_argc_argv"]
        return subprocess.call([*link[:2], f"{output}.o", *link[2:], *strict, *entries, "-o", output])
    entry = f"--export-if-defined=PyInit_{os.path.basename(output).partition('.')[0]}"
    return subprocess.call([*link[:2], *inputs, *link[2:], entry, "-o", output])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
