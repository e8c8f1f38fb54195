"""The web pages: search, packages and interfaces. They have no script, and load nothing from elsewhere."""

import math
import re
import shlex
from collections.abc import Iterable, Mapping
from urllib.parse import quote, urlsplit

import jinja2
import tomlkit
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from witbox_index.server.dependencies import MAX_DEPENDENCIES, all_dependencies, direct_dependencies, grants
from witbox_index.server.markup import render_markdown
from witbox_index.server.sections import sections_of
from witbox_index.server.view import CurrentView, View
from witbox_registry.errors import WitboxError, close_matches, did_you_mean
from witbox_registry.indexes import catalog
from witbox_registry.indexes.browse import choose_release, parse_wanted
from witbox_registry.names import Digest, Name, quoted
from witbox_registry.releases import Release, best_release
from witbox_registry.settings import describe_settings
from witbox_registry.wit import render
from witbox_registry.wit.types import unversioned

PAGE_SIZE = 50
MAX_QUERY = 200

_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Controls, marks that reverse the text after them, and what has no UTF-8."""


class _NoSuchPackage(HTTPException):
    def __init__(self, name: Name, known: Iterable[Name]) -> None:
        names = [str(each) for each in known]
        self.problem = f"There is no package {name} in this index."
        self.suggestions = close_matches(str(name), names)
        super().__init__(404, self.problem + did_you_mean(str(name), names))


class Pages:
    def __init__(self, view: CurrentView, root: Digest, private: bool, url: str | None) -> None:
        self._view = view
        self._root = root
        self._private = private
        self._url = url
        self._base = urlsplit(url or "").path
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
            "toml": tomlkit.dumps,
            "in_path": lambda name: quote(str(name), safe=":@/"),
        }

    def search(self, request: Request) -> Response:
        query, page = request.query_params.get("q", "").strip(), request.query_params.get("page", "1")
        if len(query) > MAX_QUERY:
            raise HTTPException(400, f"A search may have up to {MAX_QUERY} characters.")
        with self._view.held() as view:
            listings = view.listings.values()
        found = [listing for _, listing in catalog.matches(listings, [query])]
        found += [each for each in listings if each.withdrawn and str(each.name) == query.lower()]
        last = max(math.ceil(len(found) / PAGE_SIZE), 1)
        if not re.fullmatch(r"[1-9][0-9]{0,8}", page) or (number := int(page)) > last:
            raise HTTPException(404, f"These results have the pages 1 to {last}.")
        shown = found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        values = {"query": query, "listings": shown, "total": len(found), "page": number, "last": last}
        return self._page(
            request, "search.html", {**values, "setup": self._setup(request, ["NAMESPACE"], to_publish=True)}
        )

    def package(self, request: Request) -> Response:
        with self._view.held() as view:
            release = _release_named(view, request.path_params["wanted"])
            if not release.revoked:
                view.verify(release)
            releases, details = view.releases(release.name), view.details(release)
            direct, everything = direct_dependencies(view, release), all_dependencies(view, release)
            imports = {name: _home_of(view, name) for name in details.world.imports if _is_shared(name)}
            implementers = _implementers(view, f"{release.name}@{release.version}")
            owners, yank_reason = view.owners(release.name.namespace), view.yank_reason(release)
        current = best_release(releases)
        by_name_alone = release == current and not release.version.prerelease
        involved = [release, *(each.release for each in everything if each.release)]
        values = {
            "release": release,
            "manifest": release.manifest,
            "current": current,
            "releases": releases,
            "readme": details.readme,
            "sections": sections_of(details.world),
            "imports": imports,
            "dependencies": direct,
            "everything": everything,
            "incomplete": len(everything) > MAX_DEPENDENCIES,
            "grants": [(each, *granted) for each in involved for granted in grants(each).items()],
            "implementers": implementers,
            "resets": [reset.describe(owners.namespace) for reset in owners.resets] if owners else [],
            "yank_reason": yank_reason,
            "settings": describe_settings(release.manifest.settings),
            "setup": self._setup(request, list(dict.fromkeys(each.name.namespace for each in involved))),
            "requirement": release.name if by_name_alone else f"{release.name}@={release.version}",
        }
        return self._page(request, "package.html", values)

    def interface(self, request: Request) -> Response:
        name = request.path_params["name"]
        with self._view.held() as view:
            implementers, home = _implementers(view, name), _home_of(view, name)
            declared = sections_of(view.details(home).world) if home else []
        prefix = f"{unversioned(name)}/"  # It may name one interface, or a whole package of them.
        sections = [each for each in declared if f"{unversioned(each.name)}/".startswith(prefix)]
        if not implementers and not sections:
            raise HTTPException(404, f"No package here declares or implements {quoted(name)}.")
        values = {"name": name, "home": home, "sections": sections, "listings": implementers}
        return self._page(request, "interface.html", values)

    def without_slash(self, request: Request) -> Response:
        path = quote(request.url.path.strip("/"), safe=":@/")
        query = f"?{request.url.query}" if request.url.query else ""
        return RedirectResponse(f"{self._base}/{path}{query}")

    def error(self, request: Request, error: HTTPException) -> Response:
        response = self._page(request, "error.html", {"error": error}, error.status_code)
        response.headers.update(error.headers or {})
        return response

    def _page(self, request: Request, name: str, values: Mapping[str, object], status: int = 200) -> Response:
        shared = {"base": self._base, "query": ""}
        html = self._templates.get_template(name).render({**shared, **values})
        return HTMLResponse(_UNSHOWABLE.sub("\ufffd", html), status)

    def _setup(self, request: Request, namespaces: list[str], *, to_publish: bool = False) -> str:
        """The command that binds these namespaces to this index."""
        url = self._url or str(request.base_url).rstrip("/")
        options = ["--root", str(self._root), *(word for one in namespaces for word in ("--namespace", one))]
        token = ["--token-env", "WITBOX_TOKEN"] if self._private or to_publish else []
        # Every page gives the same name, so that a second line adds to the first. No other server's has it.
        return shlex.join(["witbox", "index", "add", f"index-{self._root.hex[:8]}", url, *options, *token])


def _release_named(view: View, wanted: str) -> Release:
    try:
        name, allowed = parse_wanted(wanted)
    except WitboxError as error:
        raise HTTPException(404, str(error)) from None
    if not view.releases(name):
        raise _NoSuchPackage(name, view.listings)
    try:
        return choose_release(view, name, allowed)
    except WitboxError as error:
        raise HTTPException(404, str(error)) from None


def _home_of(view: View, interface: str) -> Release | None:
    """The release that declares it. Anyone may declare any name, so only the package of that name counts."""
    package, series = re.split("[/@]", interface)[0], _series(interface)
    releases = (each for name in view.listings if str(name) == package for each in view.releases(name))
    return best_release(each for each in releases if f"{each.version}.".startswith(series))


def _implementers(view: View, interface: str) -> list[catalog.Listing]:
    wanted = f"{unversioned(interface)}@{_series(interface)}".rstrip("@.")
    return [listing for _, listing in catalog.matches(view.listings.values(), [], wanted)]


def _series(interface: str) -> str:
    """What compatible versions start with: `1.` for `a:b/c@1.2.0`, `0.3.` for `@0.3.1`, and else nothing."""
    series = re.match(r"(0\.)*[^.]+", interface.partition("@")[2])
    return f"{series[0]}." if series else ""


def _is_shared(imported: str) -> bool:
    """Whether it is an interface that other packages provide."""
    return ":" in imported and not imported.startswith(("wasi:", "witbox:"))
