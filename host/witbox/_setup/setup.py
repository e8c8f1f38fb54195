"""A sandbox's whole description, checked once. Any number of sandboxes can be opened from it."""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witbox._files.filesystem import check_mounts, is_left_out
from witbox._limits import Limits, overriding
from witbox._secrets import Secrets
from witbox._setup.catalog import Catalog
from witbox._setup.install_list import InstallList
from witbox._setup.options import Options, host_path, plan_arguments, provided_objects
from witbox._setup.provided import check_provided, provided_functions, provided_target
from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.needs import parse_guest_path
from witbox_registry.progress import Progress
from witbox_registry.sandbox.plan import Mount, Plan, Planned
from witbox_registry.sandbox.settings import Chosen, merged, read_chosen, unknown_settings, values_for

if TYPE_CHECKING:
    from witbox._audit import Audit, Destination
    from witbox._rules import Budgets, Rule, Rulebook
    from witbox._values import Signature
    from witbox._values.callables import CallableSignature

_ENVIRONMENT = {"HOME": "/workspace", "PATH": "/usr/local/bin:/usr/bin:/bin"}
_NOT_TEXT = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
"""NUL, and the surrogates that stand for no byte."""


class Setup:
    """A plan and the options, checked. Options add to the plan's entries or override them, but the rules of
    both apply. `Prepared` is the public face of this."""

    def __init__(self, plan: Plan, options: Options, *, installer: bool | None = None) -> None:
        """`installer` says whether scripts have `witbox` and `pip`, where a journal has settled that."""
        self.progress: Progress = plan_arguments(options)["progress"]
        plan = plan.yielding_to(options.get("functions") or ())
        self.plan, self.options = plan, options
        self.limits = _limits(plan, options.get("limits"))
        self.functions = _functions(plan, options.get("functions") or {})
        self.installs = InstallList(
            [*plan.installs, *Entry(options.get("installs") or (), "installs").each(str)]
        )
        self.has_installer = (plan.lock.standard or bool(self.installs)) if installer is None else installer
        self.catalog = Catalog(plan, self.functions, installer=self.has_installer)
        self.provided = provided_objects(options)
        self.approve = options.get("approve")
        self.seed = options.get("seed")
        if self.seed is not None and type(self.seed) is not int:
            raise WitboxError(f"seed must be a whole number, not {self.seed!r}.")
        self.keep = plan.keep | _kept(plan, options.get("keep") or ())
        self.secrets = Secrets(plan.secrets, options.get("secrets") or {})
        self.settings = _settings(plan, options.get("settings") or {})
        # An extended sandbox can't know the owner's secrets, so its variables yield to them.
        from_plan = {name: value for name, value in plan.env.items() if name not in self.secrets.placeholders}
        self.env = {**from_plan, **(options.get("env") or {})}
        self.environment = _environment({**self.secrets.placeholders, **self.env})
        self.directory = os.fsencode(
            Entry(options.get("cwd") or "/workspace", "cwd").parsed(parse_guest_path)
        )
        self.audit = _audit(options.get("audit"), options.get("audit_outcomes", False))
        self._given_mounts = _mounts(options.get("mounts") or {})
        self.mounts = {**plan.mounts, **self._given_mounts}
        audit_files = [Path(self.audit.path)] if self.audit and self.audit.path else []
        self.protected = [*plan.files, *audit_files]
        """The files that no guest may rewrite."""
        check_mounts(self.mounts, self.protected)
        self.secrets.check_hidden_from(self.mounts, is_left_out)
        self._rules = _rules(plan, options.get("rules") or {})
        self._signatures = self._ruled_signatures() if self._rules else {}
        if self.approve is not None and not callable(self.approve):
            raise WitboxError("approve must be a function that takes a call and returns True or False.")
        if self.provided:
            check_provided(plan, self.provided)
        self.rulebook(None)

    def with_plan(self, plan: Plan) -> Setup:
        """Give the same setup, with a plan that has more packages. The options are not read again."""
        extended = copy.copy(self)
        extended.plan = plan = plan.yielding_to(self.functions)
        _refuse_clashes(plan, self.functions)
        extended.catalog = Catalog(plan, self.functions, installer=self.has_installer)
        extended.mounts = {**plan.mounts, **self._given_mounts}
        extended._signatures = extended._ruled_signatures() if self._rules else {}
        extended.rulebook(None)
        return extended

    def settings_of(self, package: Planned) -> dict[str, str]:
        """Give the settings that a package sees: the owner's, and the defaults for the rest."""
        return values_for(package.package, self.settings.get(package.name, {}))

    def rulebook(self, budgets: Budgets | None) -> Rulebook | None:
        """Make one sandbox's rulebook, which starts from what `budgets` has spent."""
        if not self._rules and budgets is None:
            return None
        from witbox._rules import Rulebook

        return Rulebook(self._rules, self._signatures, budgets)

    def _ruled_signatures(self) -> dict[str, Signature]:
        from witbox._values import Signature, callable_exports

        signatures: dict[str, Signature] = dict(self.functions)
        for key, function in provided_functions(self.plan):
            signatures[provided_target(key, function)] = Signature.from_function(function)
        for package in self.plan.packages.values():
            if package.package.manifest.kind != "interface" and package.name.namespace != "std":
                for name, export in callable_exports(package.package.world, with_resources=True).items():
                    signatures[f"{package.key}#{name}"] = export.signature
        return signatures


def _limits(plan: Plan, given: object) -> Limits:
    given = Limits() if given is None else given
    if not isinstance(given, Limits):
        raise WitboxError(f"limits must be a witbox.Limits, not {type(given).__name__}.")
    return overriding(plan.limits, given)


def _functions(plan: Plan, functions: Mapping[str, Callable[..., Any]]) -> dict[str, CallableSignature]:
    if not functions:
        return {}
    from witbox._values.functions import signature_of

    _refuse_clashes(plan, functions)
    for name, function in functions.items():
        if not re.fullmatch(r"[A-Za-z_][\w.-]{0,127}", name, re.ASCII):
            raise WitboxError(f"{name!r} cannot name a function. Use letters, digits, _, . and -.")
        if not callable(function):
            raise WitboxError(f"The function {name} is a {type(function).__name__}, which cannot be called.")
    return {name: signature_of(name, function) for name, function in functions.items()}


def _refuse_clashes(plan: Plan, functions: Iterable[str]) -> None:
    for name in functions:
        if name in plan.commands:
            raise WitboxError(
                f"The function {name} has the name of a command of {plan.commands[name].name}. Rename it."
            )


def _kept(plan: Plan, names: Sequence[str]) -> frozenset[str]:
    kept = frozenset(Entry(names, "keep").each(str))
    for name in kept - plan.listed.keys():
        raise WitboxError(
            f"{name} is named in keep, but is not in the sandbox.{did_you_mean(name, plan.listed)}"
        )
    return kept


def _settings(plan: Plan, given: Mapping[str, Any]) -> Chosen:
    if not given:
        return plan.settings
    chosen = read_chosen(Entry(given, "settings"))
    if problems := list(unknown_settings(chosen, (one.package for one in plan.packages.values()))):
        raise WitboxError("\n".join(problems))
    return merged(plan.settings, chosen)


def _environment(variables: Mapping[str, str]) -> list[bytes]:
    for name, value in variables.items():
        if not isinstance(value, str) or not name or "=" in name or _NOT_TEXT.search(name + value):
            raise WitboxError(
                f"env cannot hold {name!r}: names and values are text, with no NUL and no = in a name."
            )
    return [os.fsencode(f"{name}={value}") for name, value in {**_ENVIRONMENT, **variables}.items()]


def _mounts(given: Mapping[str, Any]) -> dict[str, Mount]:
    def plain(value: object) -> object:
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items()}
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    entries = Entry(plain(given), "mounts").keyed(parse_guest_path)
    mounts = {start: Mount.read(entry, Path.cwd()) for start, entry in entries.items()}
    for mount in mounts.values():
        mount.check()
    return mounts


def _rules(plan: Plan, given: Mapping[str, Rule | Sequence[Rule]]) -> dict[str, list[Any]]:
    rules: dict[str, list[Any]] = {}
    if plan.rules:
        from witbox._rules import read_rules

        rules = {target: list(found) for target, found in read_rules(plan.rules).items()}
    for target, rule in given.items():
        rules.setdefault(target, []).extend(rule if isinstance(rule, list | tuple) else [rule])
    return rules


def _audit(destination: Destination | None, outcomes: bool) -> Audit | None:
    if Entry(outcomes, "audit_outcomes").boolean() and destination is None:
        raise WitboxError("Outcomes go in the audit log, and there is none. Give audit a file too.")
    if destination is None:
        return None
    from witbox._audit import Audit

    if not (callable(destination) or isinstance(destination, str | os.PathLike)):
        raise WitboxError(f"audit must be a file's path or a function, not {type(destination).__name__}.")
    return Audit(destination if callable(destination) else host_path(destination), outcomes=outcomes)
