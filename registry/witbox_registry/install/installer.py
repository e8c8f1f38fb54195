"""Changing a sandbox's two files: install, update, remove and trust. A refusal leaves both as they were."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from witbox_registry.errors import WitboxError
from witbox_registry.install import consent, prebuilt, tidy, unpublished
from witbox_registry.install.addresses import Addresses
from witbox_registry.install.browse import resolve_name
from witbox_registry.install.editor import Editor
from witbox_registry.install.locking import build_sandbox, extended_sandboxes, resolve_sandbox
from witbox_registry.install.lookup import find_package, find_removable
from witbox_registry.install.outcome import Outcome
from witbox_registry.install.outdated import newer_releases
from witbox_registry.install.ports import install_pinned_ports
from witbox_registry.install.preview import previewed_lock
from witbox_registry.install.python import install_python
from witbox_registry.install.remarks import remarks
from witbox_registry.install.warnings import sandbox_warnings, secrets_without_source
from witbox_registry.manifest import read_package_file
from witbox_registry.names import Name, parse_command
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import ANY, Range
from witbox_registry.sandbox import trust
from witbox_registry.sandbox.commands import assign_commands, hidden_by_the_shell
from witbox_registry.sandbox.contents import Contents, OutOfDate, load_contents
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.files import SandboxFiles, changing
from witbox_registry.sandbox.linker import Linker
from witbox_registry.sandbox.lock import Lock
from witbox_registry.sandbox.python_ranges import parse_package
from witbox_registry.sandbox.resolver import unmet_witbox
from witbox_registry.sandbox.roots import remember
from witbox_registry.sandbox.sources import Sources
from witbox_registry.sandbox.yanks import yank_warnings
from witbox_registry.signing.principals import Principal


@dataclass
class _Change:
    """One operation under way, while no other installer can run."""

    files: SandboxFiles
    editor: Editor
    lock: Lock
    asked_before: list[str]
    named: Collection[Name] = ()
    """The packages that the user asked for just now."""
    unlocked: Collection[Name] = ()
    builds: Sequence[str] = ()
    """The build commands that the user has allowed."""


@dataclass(frozen=True)
class Installer:
    """Runs the commands that change the sandbox at `path`. Each raises `WitboxError` if it refuses."""

    path: Path
    found: bool = False
    """The user didn't name the file: it was found in the working folder, and so needs trust."""
    yes: bool = False
    """Grant what the packages ask for, and trust the file."""
    offline: bool = False
    confirm: Callable[[str], bool] = lambda question: False
    progress: Progress = QUIET
    dry_run: bool = False
    """Give the outcome and say what it would ask for, but write neither file."""

    def install(
        self, packages: Sequence[str] = (), alias: str | None = None, signers: Sequence[Principal] = ()
    ) -> Outcome:
        """Add `NAME[@RANGE]`s, folders and files, and pin all that is listed. Pins that still fit stay.

        A package may also be an `oci://` address, which one of the `signers`, if any, must have signed.
        """
        if alias is not None and len(packages) != 1:
            raise WitboxError("--as names one command, so give it exactly one package.")
        with self._changing(create=self.found or bool(packages)) as change:
            ranges = self._add_paths(change, packages, alias, signers)
            with self._sources(change) as sources:
                ranges = {sources.full_name(name): allowed for name, allowed in ranges.items()}
                change.named = {sources.full_name(name) for name in change.named}
                unranged = [
                    name for name, allowed in ranges.items() if self._add(change, sources, name, allowed)
                ]
                if alias is not None:
                    change.editor.set("commands", parse_command(alias), value=str(*change.named))
                return self._relock(change, sources, unranged)

    def install_locked(self) -> Outcome:
        """Fetch and verify exactly what the lock pins. It fails if the file now wants something else."""
        with self._changing() as change, self._sources(change) as sources:
            lock = _with_built_digests(change.files.required_lock(), sources)
            remember(change.files.path)
            releases = [
                sources.pinned_release(locked) for locked in lock.packages.values() if locked.published
            ]
            for release in releases:
                if reason := unmet_witbox(release.manifest.requires_witbox):
                    raise WitboxError(f"{release.manifest.key} {reason}. Install a witbox that fits.")
            sources.fetch(releases)
            install_pinned_ports(lock, offline=self.offline, progress=self.progress)
            contents = load_contents(change.editor.description(), lock, self.progress)
            _require_match(contents, lock)
            install_python(lock, contents.packages, offline=self.offline, verify=True, progress=self.progress)
            if lock != change.lock:
                change.files.replace_with(change.editor.text, lock.text())
            for warning in (*yank_warnings(lock), *secrets_without_source(contents, self.path.name)):
                self.progress.notice(warning)
            self._settle_trust(change)
            return Outcome(lock, lock)

    def update(self, names: Sequence[str] = ()) -> Outcome:
        """Move the named packages, or all, to the newest versions that the ranges allow."""
        with self._changing() as change:
            pinned = {locked.name for locked in change.lock.packages.values()}
            known = pinned | set(change.editor.description().packages)
            change.unlocked = {find_package(name, known) for name in names} or known
            with self._sources(change) as sources:
                sources.accept_reset = self._accept_reset
                outcome = self._relock(change, sources, refresh=not names)
                own = change.editor.description()
                for line in newer_releases(own, outcome.after, change.unlocked, sources):
                    self.progress.notice(line)
                return outcome

    def remove(self, names: Sequence[str]) -> Outcome:
        """Take out packages, with the grants, settings, links, commands and rules that name them."""
        with self._changing() as change:
            description = change.editor.description()
            removable = {*description.packages, *(description.extends or ())[:1]}
            for name in [find_removable(text, removable, change.lock) for text in names]:
                path = ("packages", str(name)) if name in description.packages else ("sandbox", "extends")
                change.editor.delete(*path)
            with self._sources(change, prefer_store=True) as sources:
                return self._relock(change, sources)

    def rebuild(self) -> Outcome:
        """Rebuild and pin the edited packages that come from folders, without an index if possible."""
        with self._changing() as change:
            pinned = {locked.path for locked in change.lock.packages.values()}
            for name, (_, path) in unpublished.find_sources(change.editor.description()).items():
                if path not in pinned:
                    raise OutOfDate(f"it does not pin {name} to {path}")
            with self._sources(change, prefer_store=True) as sources:
                return self._relock(change, sources)

    def trust(self) -> list[str]:
        """Allow all that the file asks for now, and return it."""
        files = SandboxFiles.read_existing(self.path)
        description = files.description()
        sources = unpublished.find_sources(description).values()
        asked = trust.asks(description) + unpublished.build_asks(description, sources)
        trust.set_trusted(files.path, asked)
        return asked

    @contextmanager
    def _changing(self, *, create: bool = False) -> Iterator[_Change]:
        if not create:
            SandboxFiles.read_existing(self.path)
        with changing(self.path) as files:
            editor = Editor(files)
            yield _Change(files, editor, files.lock(), trust.asks(editor.description()))

    def _add_paths(
        self, change: _Change, packages: Sequence[str], alias: str | None, signers: Sequence[Principal]
    ) -> dict[Name, Range | None]:
        """List the arguments that are folders, files or addresses, and return the others."""
        ranges, folders = {}, {}
        addresses = Addresses(change.editor.description(), signers, self.offline, self.progress)
        for text in packages:
            if pinned := addresses.pin(text, alias):
                name, folders[name] = pinned
                change.editor.set("packages", str(name), value={"path": folders[name]})
            elif unpublished.is_path(text):
                folder = Path(text).expanduser()
                if prebuilt.is_prebuilt(str(folder)):
                    name = prebuilt.name_for(folder, alias, change.editor.description())
                else:
                    name = read_package_file(folder).manifest.name
                folders[name] = unpublished.relative_path(folder, change.files.path.parent)
                change.editor.set("packages", str(name), value={"path": folders[name]})
            else:
                name, allowed = self._requirement(change, text)
                ranges[name] = allowed
        change.named = {*ranges, *folders}
        if len(change.named) < len(packages):
            raise WitboxError("A package is named twice. A sandbox lists one version of each.")
        written = change.editor.description().packages
        for name in ranges:
            if isinstance(written.get(name), str):
                change.editor.set("packages", str(name), value=str(ANY))
                ranges[name] = ranges[name] or ANY
        given = Description(change.files.path.parent, packages=folders)
        change.builds = unpublished.build_asks(given, unpublished.find_sources(given).values())
        change.unlocked = set(ranges) - set(change.lock.listed())
        return ranges

    def _requirement(self, change: _Change, text: str) -> tuple[Name, Range | None]:
        """Read `NAME[@RANGE]`. Finding what a bare name means takes the indexes."""
        name, at, allowed = text.strip().partition("@")
        if not self.offline and ":" not in name:
            name = str(resolve_name(name, change.editor.description().indexes.values()))
        return parse_package(name + at + allowed)

    def _add(self, change: _Change, sources: Sources, name: Name, allowed: Range | None) -> bool:
        """List a published package. Returns whether its range is to follow from the version that it gets."""
        description = change.editor.description()
        if not sources.is_sandbox(name):
            if allowed is None and name in description.packages:
                return False
            change.editor.set("packages", str(name), value=str(allowed or ANY))
        else:
            if description.extends:
                if allowed is None and name in _chain(description.extends, sources):
                    return False
                if description.extends[0] not in _chain((name, allowed or ANY), sources):
                    raise WitboxError(
                        f"{name} is a sandbox, and this one already extends {description.extends[0]}."
                    )
            change.editor.set("sandbox", "extends", value=f"{name}@{allowed or ANY}")
        return allowed is None or allowed is ANY

    def _sources(self, change: _Change, *, prefer_store: bool = False) -> Sources:
        description = change.editor.description()
        folders = unpublished.find_sources(description)
        builds = unpublished.build_asks(description, folders.values())
        if self.found and not self.yes:
            trust.require_trust(change.files.path, [line for line in builds if line not in change.builds])
        change.builds = builds
        built = unpublished.build_sources(folders, change.lock, self.progress)
        built |= prebuilt.load_prebuilt(description, change.lock, offline=self.offline)
        sources = Sources(
            change.lock, description.indexes, change.unlocked, self.offline, self.progress, built
        )
        if prefer_store and sources.store_suffices(description):
            sources.offline = True
        return sources

    def _relock(
        self, change: _Change, sources: Sources, unranged: Collection[Name] = (), *, refresh: bool = False
    ) -> Outcome:
        """Resolve, ask for consent, build, link, and only then write both files."""
        editor, before = change.editor, change.lock
        contents = resolve_sandbox(editor.description(), sources)
        _write_ranges(editor, contents.lock, unranged)
        dropped_rules = tidy.forget(editor, before, contents.lock)
        tidy.declare_indexes(editor, contents.lock)
        withdrawn = list(consent.withdrawals(contents.description, before, contents.lock))
        for name, key, value in withdrawn:
            editor.set("grants", str(name), key, value=value)

        contents = contents.described_by(editor.description())
        commands = assign_commands(contents.lock.listed().values(), contents.description.commands)
        requests = consent.requests(contents.description, before, contents.lock, change.named)
        arrivals = list(prebuilt.arrivals(before, contents.lock, change.files.path.parent))
        self._obtain_consent(change, requests, arrivals)
        if self.dry_run:
            return Outcome(before, previewed_lock(contents, before, refresh=refresh, progress=self.progress))

        contents = build_sandbox(
            contents, before, refresh=refresh, offline=self.offline, verify=True, progress=self.progress
        )
        tidy.forget_links(editor, before, _linked(contents)[0])
        contents = contents.described_by(editor.description())
        lock, problems = _linked(contents)
        if not refresh and _without_snapshots(lock) == _without_snapshots(before):
            lock = before
        change.files.replace_with(editor.text, lock.text())
        remember(change.files.path)

        for target in dropped_rules:
            self.progress.notice(f"The rule for {target} went with its package.")
        for name, key, _ in withdrawn:
            self.progress.notice(f"The {key} grant of {name} was narrowed, as the extended sandbox now asks.")
        for warning in (*hidden_by_the_shell(commands), *remarks(contents, change.named)):
            self.progress.notice(warning)
        for warning in sandbox_warnings(contents, problems, self.path.name):
            self.progress.notice(warning)
        self._settle_trust(change)
        return Outcome(before, lock)

    def _obtain_consent(self, change: _Change, requests: list[consent.Request], arrivals: list[str]) -> None:
        if not (requests or arrivals):
            return
        listing = "\n".join([*arrivals, *(line for request in requests for line in request.describe())])
        if self.dry_run:
            self.progress.notice(f"{listing}\nYou would be asked to grant this.")
        elif self.yes:
            self.progress.notice(f"{listing}\nGranted.")
        elif not self.confirm(f"{listing}\nGrant this?"):
            retry = "add --yes" if change.named or change.unlocked else "run `witbox install --yes`"
            raise WitboxError(
                f"{listing}\nNothing was changed. To grant this, {retry}. "
                "To grant less, first write the package's [grants] in sandbox.toml."
            )
        for request in requests:
            for key, value in request.grants().items():
                change.editor.set("grants", str(request.name), key, value=value)

    def _accept_reset(self, news: str) -> bool:
        if self.dry_run:
            self.progress.notice(f"{news}\nYou would be asked to accept them.")
            return True
        if self.yes:
            self.progress.notice(f"{news}\nAccepted.")
        return self.yes or self.confirm(f"{news}\nAccept them?")

    def _settle_trust(self, change: _Change) -> None:
        """Trust what this operation added, since the user agreed to it. The rest is trusted as before."""
        asked, allowed = trust.asks(change.editor.description()), trust.trusted(change.files.path)
        pending = [] if self.yes else sorted(set(asked).intersection(change.asked_before) - allowed)
        trust.set_trusted(change.files.path, {*asked, *change.builds}.difference(pending))
        if pending and self.found:
            self.progress.notice(
                f"{change.files.path} asks to {pending[0]}. Before a run, it needs `witbox trust`."
            )


def _chain(extends: tuple[Name, Range], sources: Sources) -> list[Name]:
    return [package.manifest.name for package in extended_sandboxes([extends], sources)]


def _linked(contents: Contents) -> tuple[Lock, list[str]]:
    linker = Linker(contents.lock.packages, contents.packages, contents.description.links)
    linker.link(reuse=False)
    return contents.lock.with_links(linker.links), linker.problems


def _write_ranges(editor: Editor, lock: Lock, names: Collection[Name]) -> None:
    for locked in lock.packages.values():
        allowed = f"^{locked.python_version or locked.version}"
        if locked.name in names and locked.kind == "sandbox":
            editor.set("sandbox", "extends", value=f"{locked.name}@{allowed}")
        elif locked.name in names and locked.listed:
            editor.set("packages", str(locked.name), value=allowed)


def _without_snapshots(lock: Lock) -> Lock:
    """An index moves on with every publish, which alone is no reason to rewrite the lock."""
    indexes = {name: replace(index, snapshot=0) for name, index in lock.indexes.items()}
    return replace(lock, indexes=indexes)


def _with_built_digests(lock: Lock, sources: Sources) -> Lock:
    """The same source may build to other bytes on this machine."""
    packages = dict(lock.packages)
    for key, locked in lock.packages.items():
        if locked.path and locked.name in sources.folders:
            package, _ = sources.folders[locked.name]
            if package.manifest.source_digest != locked.source_digest:
                raise OutOfDate(f"the source in {locked.path} has changed")
            packages[key] = replace(locked, digest=package.digest)
    return replace(lock, packages=packages)


def _require_match(contents: Contents, lock: Lock) -> None:
    if differing := contents.lock.listed().keys() ^ lock.listed().keys():
        raise OutOfDate(f"it and the sandbox disagree about {min(differing)}")
    if (contents.lock.links, contents.lock.commands) != (lock.links, lock.commands):
        raise OutOfDate("[links] or [commands] has changed")
