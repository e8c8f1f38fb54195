"""Pushing: deciding which of a peer's refs may change, changing them, and saying how it went."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from git_command import programs
from git_command.errors import Failure
from git_command.history import revisions
from git_command.history.ancestry import is_ancestor
from git_command.history.tracking import Refspec, tracking_ref
from git_command.remotes.http import without_credentials
from git_command.remotes.peers import Peer
from git_command.storage import refs
from git_command.storage.objects import ZERO
from git_command.storage.refs import HEADS, TAGS
from git_command.storage.repository import Repository
from git_command.text import note


@dataclass
class Update:
    source: str
    label: str
    target: str
    old: str
    new: str
    is_forced: bool = False
    refusal: str = ""
    refuser: str = ""


@dataclass
class Push:
    repo: Repository
    peer: Peer
    remote: str
    url: str
    updates: list[Update] = field(default_factory=list)

    def _failure(self, problem: str = "") -> Failure:
        last = f"error: failed to push some refs to '{without_credentials(self.url)}'"
        return Failure(f"error: {problem}\n{last}" if problem else last)

    def plan(self, specs: Sequence[Refspec], *, force: bool, lease: bool) -> None:
        for spec in specs:
            for source, target, id in self._expand(spec):
                label = "HEAD" if spec.source == "HEAD" else source
                update = Update(source, label, target, self.peer.refs.get(target, ZERO), id)
                objection = self._objection(update)
                known = self.repo.refs.read(tracking_ref(self.repo, self.remote, target) or "") or ZERO
                if lease and update.old not in (known, id):
                    update.refusal = "stale info"
                elif force or lease or spec.force:
                    update.is_forced = bool(objection)
                else:
                    update.refusal = objection
                self.updates.append(update)

    def _expand(self, spec: Refspec) -> Iterator[tuple[str, str, str]]:
        repo = self.repo
        if "*" in spec.source:
            yield from (
                (name, target, id) for name, id in repo.refs.all().items() if (target := spec.map(name))
            )
            return
        if not (id := revisions.lookup(repo, spec.source) if spec.source else ZERO):
            raise self._failure(f"src refspec {spec.source} does not match any")
        source = revisions.ref_name(repo, spec.source) or spec.source
        source = repo.refs.target("HEAD") or source if source == "HEAD" else source
        wanted = spec.target or source
        target = next(
            (name for name in refs.spellings(wanted) if name in self.peer.refs and name != "HEAD"), None
        )
        if not target and id == ZERO:
            raise self._failure(f"unable to delete '{wanted}': remote ref does not exist")
        kind = next((prefix for prefix in (HEADS, TAGS) if source.startswith(prefix)), "")
        target = target or (wanted if wanted.startswith("refs/") else kind + wanted)
        if not (target.startswith("refs/") and refs.is_valid(target)):
            raise self._failure(f"The destination '{wanted}' is not a full refname, such as refs/heads/NAME.")
        yield source, target, id

    def _objection(self, update: Update) -> str:
        if ZERO in (update.old, update.new) or update.old == update.new:
            return ""
        if update.target.startswith(TAGS):
            return "already exists"
        if update.old not in self.repo.objects:
            return "fetch first"
        return (
            ""
            if is_ancestor(self.repo.objects, update.old, self.repo.objects.peel(update.new))
            else "non-fast-forward"
        )

    def add_tags(self) -> None:
        objects = self.repo.objects
        tips = [objects.peel(update.new) for update in self.updates if update.new != ZERO]
        for name, id in self.repo.refs.all(TAGS).items():
            commit = revisions.peel(self.repo, id, "commit")
            if (
                name not in self.peer.refs
                and commit
                and commit != id
                and any(is_ancestor(objects, commit, t) for t in tips)
            ):
                self.updates.append(Update(name, name, name, ZERO, id))

    def send(self, *, verify: bool) -> None:
        going = [update for update in self.updates if not update.refusal and update.old != update.new]
        lines = "".join(
            f"{each.source or '(delete)'} {each.new} {each.target} {each.old}\n" for each in going
        )
        if verify and not programs.hook(self.repo, "pre-push", self.remote, self.url, given=lines):
            raise self._failure()
        refusals = (
            self.peer.upload(self.repo, {update.target: update.new for update in going}) if going else {}
        )
        for update in self.updates:
            if update.target in refusals:
                update.refusal, update.refuser = refusals[update.target], "remote "
            elif not update.refusal and (copy := tracking_ref(self.repo, self.remote, update.target)):
                if update.new == ZERO:
                    self.repo.refs.delete(copy)
                else:
                    self.repo.refs.set(copy, update.new, "update by push")

    def report(self, *, quiet: bool) -> bool:
        """Say whether all went well."""
        shown = [each for each in self.updates if each.refusal or (each.old != each.new and not quiet)]
        if shown:
            note("\n".join([f"To {without_credentials(self.url)}", *map(self._line, shown)]))
        elif not quiet:
            note("Everything up-to-date")
        if has_failed := any(update.refusal for update in self.updates):
            note(str(self._failure()))
        return not has_failed

    def _line(self, update: Update) -> str:
        names = " -> ".join(map(refs.short, filter(None, [update.label, update.target])))
        old, new = self.repo.abbreviate(update.old), self.repo.abbreviate(update.new)
        if update.refusal:
            return f" ! {f'[{update.refuser}rejected]':<17} {names} ({update.refusal})"
        if ZERO in (update.old, update.new):
            kind = "tag" if update.target.startswith(TAGS) else "branch"
            return (
                f" - {'[deleted]':<17} {names}" if update.new == ZERO else f" * {f'[new {kind}]':<17} {names}"
            )
        return (
            f" + {old}...{new} {names} (forced update)" if update.is_forced else f"   {old}..{new}  {names}"
        )
