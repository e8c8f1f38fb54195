"""Modules imported at build time, which a script then gets for nothing."""

import importlib
import os
import sys

_USUAL_MODULES = """
    _strptime argparse array ast base64 binascii bisect calendar cmath collections.abc configparser
    contextlib copy csv dataclasses datetime decimal difflib encodings.ascii encodings.cp1252
    encodings.cp437 encodings.latin_1 encodings.unicode_escape encodings.utf_16 encodings.utf_8_sig enum
    filecmp fileinput fnmatch fractions functools getopt glob gzip hashlib heapq hmac html.parser inspect
    ipaddress itertools json.tool locale logging math operator pathlib pickle platform pprint queue random
    re secrets shlex shutil sqlite3 statistics string struct tarfile tempfile textwrap time tomllib typing
    unicodedata urllib.parse uuid xml.etree.ElementTree zipfile zlib zoneinfo
    asyncio subprocess witbox_guest._stdlib.on_demand.pausable witbox_guest._stdlib.on_demand.zones
"""

# CPython has these before it runs a script, so a file of the same name never replaces them.
_STARTUP_MODULES = {"abc", "codecs", "encodings", "genericpath", "io", "os", "posixpath", "site", "stat"}


def import_usual_modules() -> None:
    for name in _USUAL_MODULES.split():
        importlib.import_module(name)


def make_way_for(folder: str) -> None:
    """Forget the modules that files in `folder` would have replaced, had we not imported them early."""
    try:
        names = os.listdir(folder or ".")
    except OSError:
        return
    for name in names:
        module = name.removesuffix(".py")
        if module not in sys.modules or module == "__main__":
            continue
        if module in _STARTUP_MODULES or module in sys.builtin_module_names:
            continue
        if name != module or os.path.isfile(os.path.join(folder, name, "__init__.py")):
            for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] == module]:
                del sys.modules[loaded]
