"""Finding the file that a `require` or an `import` names, as Node does."""

import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

_SUFFIXES = ("", ".js", ".json")


class ResolutionError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def resolve(specifier: str, folder: str, condition: str) -> str | None:
    """The real path of the module, or None. `condition` is `require` or `import`."""
    if specifier in (".", "..") or specifier.startswith(("/", "./", "../")):
        found = _file_or_folder(os.path.join(folder, specifier))
    elif specifier.startswith("#"):
        found = _private_import(specifier, folder, condition)
    else:
        found = _in_package(specifier, folder, condition)
    return found and os.path.realpath(found)


def package_type(folder: str) -> str | None:
    """What the nearest package.json says that .js files are: `module` or `commonjs`."""
    scope = _scope(folder)
    return _package(scope).get("type") if scope else None


def _file_or_folder(path: str) -> str | None:
    main = _package(path).get("main")
    places = [path, *([f"{path}/{main}", f"{path}/{main}/index"] if main else []), f"{path}/index"]
    candidates = (place + suffix for place in places for suffix in _SUFFIXES)
    return next(filter(os.path.isfile, candidates), None)


def _in_package(specifier: str, folder: str, condition: str) -> str | None:
    parts = specifier.split("/")
    size = 2 if specifier.startswith("@") else 1
    name, subpath = "/".join(parts[:size]), "/".join([".", *parts[size:]])
    scope = _scope(folder)
    if scope and _package(scope).get("name") == name and _package(scope).get("exports"):
        return _exported(scope, subpath, condition)
    shelves = [f"{above}/node_modules" for above in _ancestors(folder)]
    for shelf in (*shelves, *filter(None, os.environ.get("NODE_PATH", "").split(":"))):
        if _package(f"{shelf}/{name}").get("exports") is not None:
            return _exported(f"{shelf}/{name}", subpath, condition)
        if found := _file_or_folder(f"{shelf}/{specifier}"):
            return found
    return None


def _exported(root: str, subpath: str, condition: str) -> str | None:
    exports = _package(root)["exports"]
    by_subpath = isinstance(exports, dict) and all(key.startswith(".") for key in exports)
    target = _mapped(exports if by_subpath else {".": exports}, subpath, condition)
    if target is None:
        problem = f"Package subpath '{subpath}' is not defined by \"exports\" in {root}/package.json"
        raise ResolutionError("ERR_PACKAGE_PATH_NOT_EXPORTED", problem)
    return f"{root}/{target}" if os.path.isfile(f"{root}/{target}") else None


def _private_import(specifier: str, folder: str, condition: str) -> str | None:
    scope = _scope(folder)
    target = scope and _mapped(_package(scope).get("imports", {}), specifier, condition)
    return resolve(target, scope, condition) if scope and target and not target.startswith("#") else None


def _mapped(table: dict[str, Any], key: str, condition: str) -> str | None:
    """Look a key up in `exports` or `imports`, where the pattern with the longest prefix wins."""
    if key in table:
        return _chosen(table[key], condition)
    for pattern in sorted(table, key=lambda pattern: (-pattern.find("*"), -len(pattern))):
        before, star, after = pattern.partition("*")
        if star and len(key) >= len(pattern) and key.startswith(before) and key.endswith(after):
            target = _chosen(table[pattern], condition)
            return target and target.replace("*", key[len(before) : len(key) - len(after)])
    return None


def _chosen(target: Any, condition: str) -> str | None:
    if isinstance(target, dict):
        target = [value for key, value in target.items() if key in (condition, "node", "default")]
    if isinstance(target, list):
        return next(filter(None, (_chosen(each, condition) for each in target)), None)
    return target if isinstance(target, str) else None


def _scope(folder: str) -> str | None:
    return next((above for above in _ancestors(folder) if os.path.isfile(f"{above}/package.json")), None)


def _ancestors(folder: str) -> Iterator[str]:
    while folder != "/":
        yield folder
        folder = os.path.dirname(folder)
    yield folder


def _package(folder: str) -> dict[str, Any]:
    return _read_package(f"{folder}/package.json") if os.path.isfile(f"{folder}/package.json") else {}


@cache
def _read_package(path: str) -> dict[str, Any]:
    with open(path, "rb") as file:
        try:
            table = json.load(file)
        except ValueError as error:
            raise ResolutionError("ERR_INVALID_PACKAGE_CONFIG", f"Error parsing {path}: {error}") from None
    return table if isinstance(table, dict) else {}
