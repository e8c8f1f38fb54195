"""Checking a sandbox's description once, to open many sandboxes from it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from witbox._bytecode import compile_site
from witbox._interfaces.loading import load
from witbox._methods import File
from witbox._runtime import code, code_files
from witbox._runtime.engine import engine
from witbox._sandbox import Sandbox
from witbox._setup import Options, Setup, host_path, plan_arguments
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_for, plan_from_file
from witbox_registry.sandbox.plan import Plan

if TYPE_CHECKING:
    from witbox._async import AsyncSandbox

_LINKING_OPTIONS = ("grants", "links", "commands", "python")


class Prepared:
    """A sandbox's description, resolved, linked and checked once.

    It takes the arguments that `Sandbox` takes, and raises the same errors. The sandboxes that it opens share
    compiled code, and no files, variables or budgets.
    """

    def __init__(
        self, packages: Sequence[str] = (), *, standard: bool = True, **options: Unpack[Options]
    ) -> None:
        self._setup = Setup(plan_for(packages, standard=standard, **plan_arguments(options)), options)
        compile_site(self._setup, Sandbox)

    @classmethod
    def from_file(cls, path: File = "sandbox.toml", **options: Unpack[Options]) -> Self:
        """Prepare what `Sandbox.from_file` would open. Later edits to the files have no effect."""
        return cls._of(Setup(plan_from_file(host_path(path), **plan_arguments(options)), options))

    @classmethod
    def from_plan(cls, plan: Plan, **options: Unpack[Options]) -> Self:
        """Prepare packages that `witbox_registry` has already resolved and linked.

        Args:
            plan: The packages, with their grants and links.
            **options: As for `Sandbox`, except `grants`, `links`, `commands` and `python`.

        Raises:
            WitboxError: An option is unknown or invalid.
        """
        _refuse_linking_options(options, "the plan")
        return cls._of(Setup(plan, options))

    def open(self, snapshot: File | None = None, **options: Unpack[Options]) -> Sandbox:
        """Open one sandbox.

        Args:
            snapshot: A file that gives it its state. The packages and authority stay the prepared ones.
            **options: Each replaces the prepared option of its name, such as one user's `functions`.

        Raises:
            WitboxError: An option is invalid or would change how packages link, or the snapshot is damaged.
        """
        _refuse_linking_options(options, "Prepared")
        setup = Setup(self._setup.plan, {**self._setup.options, **options}) if options else self._setup
        if snapshot is None:
            return Sandbox._from_setup(setup)
        return Sandbox._restore(host_path(snapshot), lambda saved: setup)

    def open_async(self, snapshot: File | None = None, **options: Unpack[Options]) -> AsyncSandbox:
        """Like `open`, for asyncio. The sandbox opens, or raises, when it is entered or awaited."""
        from witbox._async import AsyncSandbox

        return AsyncSandbox._opened_by(lambda: self.open(snapshot, **options))

    def compile(self) -> None:
        """Fill the code cache with all that these sandboxes can run, so that no later process compiles.

        Raises:
            CannotWrite: The cache lacks something, and is read-only or full.
            WitboxError: Other users could write to the cache, or a package can't be loaded.
        """
        setup = self._setup
        compiler = engine(metered=setup.limits.fuel is not None)
        code_files.make_folder(code_files.folder_of(compiler))
        for helper in sorted(Path(__file__).parent.rglob("*.wat")):
            code.save(code.from_text(compiler, helper.read_text()))
        for planned in setup.plan.packages.values():
            if planned.package.manifest.kind != "interface":
                loaded = load(planned.package, compiler, setup.progress, linked=frozenset(planned.links))
                code.save(loaded.program.code)

    @classmethod
    def _of(cls, setup: Setup) -> Self:
        prepared = cls.__new__(cls)
        prepared._setup = setup
        compile_site(setup, Sandbox)
        return prepared


def _refuse_linking_options(options: Options, instead: str) -> None:
    for name in _LINKING_OPTIONS:
        if name in options:
            raise WitboxError(f"{name} cannot change once packages are linked. Give it to {instead}.")
