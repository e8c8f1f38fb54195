"""The warning for code that reads its environment while the build imports it."""

import re
from pathlib import Path

import pytest

from witbox_registry.build.python.import_time import early_reads
from witbox_registry.build.python.modules import Program

HEADING = (
    "import os, helper, library; from os import environ as env; from witbox_guest import secret, setting\n"
)
OTHERS = {
    "helper.py": b"import os\ndef load():\n    return os.getenv('HELPER')",
    "library.py": b"import os\nos.getenv('NOT_THE_AUTHORS')",
}


def reads(source):
    files = {"app.py": (HEADING + source).encode(), **OTHERS}
    warnings = early_reads(Program(files, {name: Path(name) for name in ("app.py", "helper.py")}), "app")
    return [re.fullmatch(r"warning: (.*) at import time\. .*", warning)[1] for warning in warnings]


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("URL = os.environ['URL']", "app.py:2 reads the environment variable URL"),
        ("class A:\n    url = env.get('URL', '')", "app.py:3 reads the environment variable URL"),
        ("def f(url=os.getenv('URL')): pass", "app.py:2 reads the environment variable URL"),
        ("if 'DEBUG' in env: pass", "app.py:2 reads the environment variable DEBUG"),
        ("KEY = secret('KEY')", "app.py:2 reads the environment variable KEY"),
        ("ALL = dict(os.environ)", "app.py:2 reads the environment"),
        ("URL = setting('URL')", "app.py:2 reads the setting URL"),
        (
            "class A:\n    def __init__(self): A(); helper.load()\nA()",
            "helper.py:3 reads the environment variable HELPER",
        ),
    ],
)
def test_a_read_at_import_time_is_found(source, found):
    assert reads(source) == [found]


@pytest.mark.parametrize(
    "source",
    [
        "def f(): return os.environ['URL'], helper.load()",
        "later = lambda: setting('URL')",
        "os.environ['TZ'] = 'UTC'",
        "if __name__ == '__main__':\n    print(os.getenv('URL'))",
    ],
)
def test_other_code_gets_no_warning(source):
    assert reads(source) == []
