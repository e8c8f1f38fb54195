"""`--write-out`."""

import json
import re
from collections.abc import Mapping

from unixkit.main import warn
from unixkit.streams import decode, encode, write_all

from curl_command import bodies

_PIECE = re.compile(r"%\{(?P<variable>[^}]*)\}|%header\{(?P<header>[^}]*)\}|%%|\\[nrt]|.[^%\\]*", re.DOTALL)
_ESCAPES = {"%%": "%", r"\n": "\n", r"\r": "\r", r"\t": "\t"}


def write_out(template: str, facts: Mapping[str, object], headers: list[tuple[str, bytes]]) -> None:
    if template.startswith("@"):
        template = decode(bodies.read(template[1:]).translate(None, b"\r\n"))
    by_name: dict[str, list[str]] = {}
    for name, value in headers:
        by_name.setdefault(name, []).append(decode(value))
    variables = {
        **facts,
        "json": json.dumps(facts, separators=(",", ":")),
        "header_json": json.dumps(by_name),
    }
    fd = 1
    for piece in _PIECE.finditer(template):
        match piece["variable"]:
            case None if piece["header"] is not None:
                write_all(fd, encode(by_name.get(piece["header"].lower(), [""])[0]))
            case None:
                write_all(fd, encode(_ESCAPES.get(piece[0], piece[0])))
            case "stdout" | "stderr" as stream:
                fd = 1 if stream == "stdout" else 2
            case "onerror":
                if not facts["exitcode"]:
                    return
            case name if name in variables:
                write_all(fd, encode(_shown(name, variables[name])))
            case name:
                warn(f"unknown --write-out variable: '{name}'")


def _shown(name: str, value: object) -> str:
    if name in ("http_code", "response_code"):
        return f"{value:03}"
    return f"{value:.6f}" if isinstance(value, float) else "" if value is None else str(value)
