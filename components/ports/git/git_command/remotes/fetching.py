"""Fetching: choosing a peer's refs, getting their objects, and updating our own refs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from git_command.errors import Fatal
from git_command.history.ancestry import is_ancestor
from git_command.history.tracking import Refspec, refspecs, tracking_ref
from git_command.remotes.http import without_credentials
from git_command.remotes.peers import Peer
from git_command.storage import refs
from git_command.storage.refs import HEADS, TAGS
from git_command.storage.repository import Repository
from git_command.text import note


class Wanted(NamedTuple):
    name: str
    id: str
    target: str
    """Our ref for it, or nothing if it goes only to FETCH_HEAD."""
    force: bool = False
    for_merge: bool = False


def display_url(url: str) -> str:
    return without_credentials(url).rstrip("/").removesuffix(".git")


def describe(name: str, url: str) -> str:
    """Such as `branch 'main' of ../other`."""
    kind = "branch " if name.startswith(HEADS) else "tag " if name.startswith(TAGS) else ""
    return (
        display_url(url)
        if name == "HEAD"
        else f"{kind}'{refs.short(name) if kind else name}' of {display_url(url)}"
    )


@dataclass
class Fetch:
    repo: Repository
    peer: Peer
    remote: str
    url: str
    tags: bool | None = None
    """All of them, none, or by default those that point into what we have."""
    depth: int | None = None
    force: bool = False
    quiet: bool = False
    dry_run: bool = False
    reason: str = "fetch"
    has_failed: bool = False
    _has_heading: bool = False

    def choose(self, given: Sequence[str]) -> list[Wanted]:
        """What the refspecs on the command line ask for, or else the remote's own."""
        repo = self.repo
        specs = [Refspec.parse(text) for text in given] or refspecs(repo, self.remote)
        wanted = [each for spec in specs or [Refspec("HEAD", "", False)] for each in self._expand(spec)]
        if given or not specs:
            copies = [
                Wanted(w.name, w.id, ref, True)
                for w in wanted
                if (ref := tracking_ref(repo, self.remote, w.name))
            ]
            wanted = [each._replace(for_merge=True) for each in wanted] + (
                copies if self.remote != "." else []
            )
        elif repo.config.get(f"branch.{repo.refs.branch}.remote") == self.remote:
            merged = repo.config.get(f"branch.{repo.refs.branch}.merge")
            wanted = [each._replace(for_merge=each.name == merged) for each in wanted]
        return wanted + (self._expand(Refspec(f"{TAGS}*", f"{TAGS}*", False)) if self.tags else [])

    def _expand(self, spec: Refspec) -> list[Wanted]:
        offered = {name: id for name, id in self.peer.refs.items() if not name.endswith("^{}")}
        if "*" in spec.source:
            return [
                Wanted(name, id, to, spec.force) for name, id in offered.items() if (to := spec.map(name))
            ]
        name = next(filter(offered.__contains__, refs.spellings(spec.source or "HEAD")), spec.source)
        if name not in offered and len(name) != 40:
            raise Fatal(f"couldn't find remote ref {spec.source}")
        is_short = spec.target and not spec.target.startswith("refs/")
        target = (TAGS if name.startswith(TAGS) else HEADS) + spec.target if is_short else spec.target
        return [Wanted(name, offered.get(name, name), target, spec.force)]

    def download(self, wanted: list[Wanted]) -> list[Wanted]:
        """Get the objects, and return `wanted` with the tags that came along."""
        repo, peer = self.repo, self.peer
        peer.download(
            repo, sorted({w.id for w in wanted if self.depth or w.id not in repo.objects}), self.depth
        )
        if self.tags is None and any(each.target for each in wanted):
            taken = {each.target for each in wanted} | repo.refs.all(TAGS).keys()
            offered = self._expand(Refspec(f"{TAGS}*", f"{TAGS}*", False))
            tags = [
                t
                for t in offered
                if t.name not in taken and peer.refs.get(f"{t.name}^{{}}", t.id) in repo.objects
            ]
            peer.download(repo, sorted({tag.id for tag in tags if tag.id not in repo.objects}), None)
            wanted = wanted + tags
        if missing := next((each for each in wanted if each.id not in repo.objects), None):
            raise Fatal(f"{display_url(self.url)} did not send {missing.name}")
        return wanted

    def run(self, given: Sequence[str]) -> list[Wanted]:
        """Fetch, and return what a pull would merge."""
        wanted = sorted(self.download(self.choose(given)), key=lambda each: not each.for_merge)
        width = max(
            [
                10,
                *(
                    len(refs.short(each.name))
                    for each in wanted
                    if self.repo.refs.read(each.target) != each.id
                ),
            ]
        )
        lines: dict[str, str] = {}
        for each in wanted:
            line = (
                f"{each.id}\t{'' if each.for_merge else 'not-for-merge'}\t{describe(each.name, self.url)}\n"
            )
            lines.setdefault(each.name, line)
            self._update(each, width)
        if not self.dry_run:
            self.repo.write("FETCH_HEAD", "".join(lines.values()))
        return [each for each in wanted if each.for_merge]

    def _report(self, flag: str, summary: str, source: str, target: str, remark: str = "") -> None:
        if not self.quiet:
            if not self._has_heading:
                note(f"From {display_url(self.url)}")
            self._has_heading = True
            note(f" {flag} {summary:<17} {source} -> {refs.short(target)}{remark and f'  ({remark})'}")

    def _update(self, wanted: Wanted, width: int) -> None:
        repo, (name, new, target, *_) = self.repo, wanted
        source, kind = refs.short(name).ljust(width), "tag" if name.startswith(TAGS) else "branch"
        if not target:
            self._report("*", kind, source, "FETCH_HEAD")
            return
        if (old := repo.refs.read(target)) == new:
            return
        if old and target.startswith(HEADS) and (place := repo.checked_out_at(refs.short(target))):
            raise Fatal(f"refusing to fetch into branch '{target}' checked out at '{place}'")
        is_tag = target.startswith(TAGS)
        if not old:
            why = "storing tag" if is_tag else "storing head"
            self._report("*", f"[new {kind if name.startswith((HEADS, TAGS)) else 'ref'}]", source, target)
        elif not is_tag and is_ancestor(repo.objects, old, new):
            why = "fast-forward"
            self._report(" ", f"{repo.abbreviate(old)}..{repo.abbreviate(new)}", source, target)
        elif wanted.force or self.force:
            why = "forced-update"
            self._report(
                "+", f"{repo.abbreviate(old)}...{repo.abbreviate(new)}", source, target, "forced update"
            )
        else:
            self.has_failed = True
            self._report(
                "!",
                "[rejected]",
                source,
                target,
                "would clobber existing tag" if is_tag else "non-fast-forward",
            )
            return
        if not self.dry_run:
            repo.refs.set(target, new, f"{self.reason}: {why}")

    def prune(self) -> list[str]:
        """Delete our copies of the refs that the remote no longer has, and return their names."""
        backwards = [spec.inverse() for spec in refspecs(self.repo, self.remote)]
        stale = [
            name
            for name in self.repo.refs.all()
            if (sources := {source for spec in backwards if (source := spec.map(name))})
            and sources.isdisjoint(self.peer.refs)
            and not self.repo.refs.target(name)
        ]
        for name in stale:
            self._report("-", "[deleted]", "(none)    ", name)
            if not self.dry_run:
                self.repo.refs.delete(name)
        return stale
