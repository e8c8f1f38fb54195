"""A branch's upstream, and how far the two have drifted apart."""

from typing import NamedTuple, Self

from git_command.errors import Fatal
from git_command.history.ancestry import count_between
from git_command.storage import refs
from git_command.storage.refs import HEADS
from git_command.storage.repository import Repository
from git_command.text import plural


class Refspec(NamedTuple):
    source: str
    target: str
    force: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        source, _, target = text.removeprefix("+").partition(":")
        return cls(source, target, text.startswith("+"))

    def map(self, name: str) -> str | None:
        """Where the ref goes, if it is one of the sources."""
        before, star, after = self.source.partition("*")
        if not star:
            return self.target if name == self.source else None
        if name.startswith(before) and name[len(before) :].endswith(after):
            return self.target.replace("*", name[len(before) : len(name) - len(after)])
        return None

    def inverse(self) -> Self:
        return self._replace(source=self.target, target=self.source)


def refspecs(repo: Repository, remote: str) -> list[Refspec]:
    return [Refspec.parse(text) for text in repo.config.all(f"remote.{remote}.fetch")]


def tracking_ref(repo: Repository, remote: str, name: str) -> str | None:
    """Our copy of one of a remote's refs."""
    return name if remote == "." else next(filter(None, (s.map(name) for s in refspecs(repo, remote))), None)


def upstream(repo: Repository, branch: str) -> str | None:
    remote, merge = (repo.config.get(f"branch.{branch}.{key}") for key in ("remote", "merge"))
    return tracking_ref(repo, remote, merge) if remote and merge else None


def set_upstream(repo: Repository, branch: str, ref: str) -> str:
    """Make the branch follow a local or a remote-tracking branch, and return what git says of that."""
    remotes = repo.config.subsections("remote")
    found = [(r, name) for r in remotes for spec in refspecs(repo, r) if (name := spec.inverse().map(ref))]
    if not found and not ref.startswith(HEADS):
        raise Fatal(f"cannot set up tracking information; starting point '{refs.short(ref)}' is not a branch")
    follow(repo, branch, *(found[0] if found else (".", ref)))
    return f"branch '{branch}' set up to track '{refs.short(ref)}'."


def follow(repo: Repository, branch: str, remote: str, name: str) -> None:
    repo.config.set(f"branch.{branch}.remote", remote)
    repo.config.set(f"branch.{branch}.merge", name)


class Drift(NamedTuple):
    upstream: str
    ahead: int = 0
    behind: int = 0
    gone: bool = False

    @property
    def brief(self) -> str:
        counts = [f"{word} {n}" for word, n in (("ahead", self.ahead), ("behind", self.behind)) if n]
        return "gone" if self.gone else ", ".join(counts)

    @property
    def report(self) -> str:
        name = f"'{self.upstream}'"
        if self.gone:
            fact, advice = (
                f"is based on {name}, but the upstream is gone.",
                '"git branch --unset-upstream" to fixup',
            )
        elif self.ahead and self.behind:
            fact = f"and {name} have diverged,\n"
            fact += f"and have {self.ahead} and {self.behind} different commits each, respectively."
            advice = '"git pull" to merge the remote branch into yours'
        elif self.ahead:
            fact = f"is ahead of {name} by {plural(self.ahead, 'commit')}."
            advice = '"git push" to publish your local commits'
        elif self.behind:
            fact = f"is behind {name} by {plural(self.behind, 'commit')}, and can be fast-forwarded."
            advice = '"git pull" to update your local branch'
        else:
            return f"Your branch is up to date with {name}."
        return f"Your branch {fact}\n  (use {advice})"


def drift(repo: Repository, branch: str | None) -> Drift | None:
    if not (branch and (ref := upstream(repo, branch))):
        return None
    ours, theirs = repo.refs.read(HEADS + branch), repo.refs.read(ref)
    if not (ours and theirs):
        return Drift(refs.short(ref), gone=True)
    return Drift(
        refs.short(ref), count_between(repo.objects, theirs, ours), count_between(repo.objects, ours, theirs)
    )
