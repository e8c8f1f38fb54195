"""The sandbox's one user."""

import os
from typing import NamedTuple


class struct_passwd(NamedTuple):
    pw_name: str
    pw_passwd: str
    pw_uid: int
    pw_gid: int
    pw_gecos: str
    pw_dir: str
    pw_shell: str


def getpwall() -> list[struct_passwd]:
    return [struct_passwd("root", "x", 0, 0, "root", os.environ.get("HOME", "/workspace"), "/bin/sh")]


def getpwuid(uid: int, /) -> struct_passwd:
    if uid != 0:
        raise KeyError(f"getpwuid(): uid not found: {uid}")
    return getpwall()[0]


def getpwnam(name: str, /) -> struct_passwd:
    if name != "root":
        raise KeyError(f"getpwnam(): name not found: {name!r}")
    return getpwall()[0]
