"""`Prepared`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self, Unpack

from witbox._sandbox import Sandbox
from witbox._setup import Options, Setup, host_path, plan_arguments
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_for, plan_from_file
from witbox_registry.sandbox.plan import Plan

if TYPE_CHECKING:
    from witbox._async import AsyncSandbox

_SETTLED = ("grants", "links", "commands")


class Prepared:
    """A sandbox's description, resolved, linked and checked once. It takes what `Sandbox` takes.

    The sandboxes that it opens share compiled code, and no files, variables or budgets.
    """

    def __init__(
        self, packages: Sequence[str] = (), *, standard: bool = True, **options: Unpack[Options]
    ) -> None:
        self._prepare(plan_for(packages, standard=standard, **plan_arguments(options)), options)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str] = "sandbox.toml", **options: Unpack[Options]) -> Self:
        """Prepare exactly what the file's lock pins, offline. Later edits to the files have no effect."""
        prepared = cls.__new__(cls)
        prepared._prepare(plan_from_file(host_path(path), **plan_arguments(options)), options)
        return prepared

    def open(self, snapshot: str | os.PathLike[str] | None = None, **options: Unpack[Options]) -> Sandbox:
        """A `snapshot` gives it its state, and the packages and authority stay the prepared ones.

        Each option, such as one user's `functions` or `mounts`, replaces the prepared one of its name.
        """
        setup = self._with(options) if options else self._setup
        if snapshot is None:
            return Sandbox._from_setup(setup)
        return Sandbox._restore(host_path(snapshot), lambda saved: setup)

    def open_async(
        self, snapshot: str | os.PathLike[str] | None = None, **options: Unpack[Options]
    ) -> AsyncSandbox:
        from witbox._async import AsyncSandbox

        return AsyncSandbox._opened_by(lambda: self.open(snapshot, **options))

    def _with(self, options: Options) -> Setup:
        plan_arguments(options)
        for name in _SETTLED:
            if name in options:
                raise WitboxError(f"{name} cannot change once packages are linked. Give it to Prepared.")
        return Setup(self._setup.plan, {**self._options, **options})

    def _prepare(self, plan: Plan, options: Options) -> None:
        self._setup, self._options = Setup(plan, options), options
