"""Reading a project's console scripts from its entry_points.txt."""

import re

_SECTION = r"(?ms)^\[console_scripts\]\s*$(.*?)(?=^\[|\Z)"
_SCRIPT = r"(?m)^[ \t]*([A-Za-z0-9][A-Za-z0-9_.+-]{0,63})[ \t]*=[ \t]*([\w.]+)[ \t]*:[ \t]*([\w.]+)"


def read_scripts(entry_points: str) -> dict[str, str]:
    """Each entry point, such as `package.cli:main`, by its command. Odd names are left out."""
    return {
        command: f"{module}:{function}"
        for section in re.findall(_SECTION, entry_points)
        for command, module, function in re.findall(_SCRIPT, section)
    }
