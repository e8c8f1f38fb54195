"""The web pages: search, packages and interfaces. They have no script, and load nothing from elsewhere."""

import math
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

import jinja2
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from witbox_index.server.markup import render_markdown
from witbox_index.server.view import CurrentView, View
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.indexes import catalog
from witbox_registry.indexes.browse import choose_release, parse_wanted
from witbox_registry.names import Digest, quoted
from witbox_registry.releases import Release, best_release
from witbox_registry.wit import render
from witbox_registry.wit.types import Function, Interface, World, unversioned

PAGE_SIZE = 50
MAX_QUERY = 200

_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Controls, marks that reverse the text after them, and what has no UTF-8."""


@dataclass(frozen=True)
class _Section:
    """An exported interface, or with no name, the functions that are exported directly."""

    name: str
    docs: str
    functions: list[Function]
    types: list[str]

    @classmethod
    def of(cls, interface: Interface) -> "_Section":
        functions = list(interface.functions.values())
        return cls(interface.name, interface.docs, functions, render.declarations(interface))


class Pages:
    def __init__(self, view: CurrentView, root: Digest, private: bool, url: str | None) -> None:
        self._view = view
        self._root = root
        self._private = private
        self._url = url
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= {
            "markdown": render_markdown,
            "type_name": render.type_name,
            "unversioned": unversioned,
            "in_path": lambda name: quote(str(name), safe=":@/"),
        }

    def search(self, request: Request) -> Response:
        query, page = request.query_params.get("q", "").strip(), request.query_params.get("page", "1")
        if len(query) > MAX_QUERY:
            raise HTTPException(400, f"A search may have up to {MAX_QUERY} characters.")
        with self._view.held() as view:
            listings = view.listings.values()
        found = [listing for _, listing in catalog.matches(listings, [query])]
        last = max(math.ceil(len(found) / PAGE_SIZE), 1)
        if not re.fullmatch(r"[1-9][0-9]{0,8}", page) or (number := int(page)) > last:
            raise HTTPException(404, f"These results have the pages 1 to {last}.")
        shown = found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        values = {"query": query, "listings": shown, "total": len(found), "page": number, "last": last}
        return self._page(request, "search.html", {**values, "setup": self._setup(request, "NAMESPACE")})

    def package(self, request: Request) -> Response:
        with self._view.held() as view:
            release = _release_named(view, request.path_params["wanted"])
            if not release.revoked:
                view.verify(release)
            releases, details = view.releases(release.name), view.details(release)
            hosted = {name for name in release.manifest.dependencies if view.releases(name)}
        current = best_release(releases)
        by_name_alone = release == current and not release.version.prerelease
        values = {
            "release": release,
            "manifest": release.manifest,
            "current": current,
            "releases": releases,
            "readme": details.readme,
            "sections": _sections(details.world),
            "imports": [name for name in details.world.imports if _is_shared(name)],
            "hosted": hosted,
            "setup": self._setup(request, release.name.namespace),
            "requirement": release.name if by_name_alone else f"{release.name}@={release.version}",
        }
        return self._page(request, "package.html", values)

    def interface(self, request: Request) -> Response:
        name = request.path_params["name"]
        with self._view.held() as view:
            listings = view.listings.values()
            implementers = [listing for _, listing in catalog.matches(listings, [], name)]
            # Anyone may declare any name. Only the package that has that name speaks for the interface.
            home = next((each for each in listings if str(each.name) == re.split("[/@]", name)[0]), None)
            sections = _declared(view, home, name) if home else []
        if not implementers and not sections:
            raise HTTPException(404, f"No package here declares or implements {quoted(name)}.")
        values = {"name": name, "home": home, "sections": sections, "listings": implementers}
        return self._page(request, "interface.html", values)

    def error(self, request: Request, error: HTTPException) -> Response:
        response = self._page(request, "error.html", {"error": error}, error.status_code)
        response.headers.update(error.headers or {})
        return response

    def _page(self, request: Request, name: str, values: Mapping[str, object], status: int = 200) -> Response:
        shared = {"base": urlsplit(self._url or "").path, "query": ""}
        html = self._templates.get_template(name).render({**shared, **values})
        return HTMLResponse(_UNSHOWABLE.sub("\ufffd", html), status)

    def _setup(self, request: Request, namespace: str) -> str:
        """The command that binds a namespace to this index."""
        url = self._url or str(request.base_url).rstrip("/")
        token = ["--token-env", "WITBOX_TOKEN"] if self._private else []
        options = ["--root", str(self._root), "--namespace", namespace, *token]
        return shlex.join(["witbox", "index", "add", _index_name(namespace), url, *options])


def _index_name(namespace: str) -> str:
    """A name for the index that differs for each namespace, and so never clashes with another server's."""
    return "NAME" if namespace.isupper() else f"{namespace[:58]}-index"


def _release_named(view: View, wanted: str) -> Release:
    try:
        name, allowed = parse_wanted(wanted)
    except WitboxError as error:
        raise HTTPException(404, str(error)) from None
    if not view.releases(name):
        hint = did_you_mean(str(name), map(str, view.listings))
        raise HTTPException(404, f"There is no package {name} in this index.{hint}")
    try:
        return choose_release(view, name, allowed)
    except WitboxError as error:
        raise HTTPException(404, str(error)) from None


def _sections(world: World) -> list[_Section]:
    functions = [export for export in world.exports.values() if isinstance(export, Function)]
    direct = [_Section("", "", functions, render.definitions(functions))] if functions else []
    interfaces = (each for each in _interfaces(world) if unversioned(each.name) != "wasi:cli/run")
    return [*direct, *map(_Section.of, interfaces)]


def _declared(view: View, home: catalog.Listing, wanted: str) -> list[_Section]:
    world = view.details(choose_release(view, home.name)).world
    prefix = f"{unversioned(wanted)}/"  # It may name one interface, or a whole package of them.
    return [
        _Section.of(each) for each in _interfaces(world) if f"{unversioned(each.name)}/".startswith(prefix)
    ]


def _interfaces(world: World) -> Iterable[Interface]:
    return (export for export in world.exports.values() if isinstance(export, Interface))


def _is_shared(imported: str) -> bool:
    """Whether it is an interface that other packages provide."""
    return ":" in imported and not imported.startswith(("wasi:", "witbox:"))
