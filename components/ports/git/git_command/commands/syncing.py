"""`git fetch`, `pull`, `push` and `ls-remote`."""

from unixkit.errors import UsageError

from git_command.commands.declare import command, settings_here, standalone
from git_command.commands.merge import MERGE_OPTIONS, Incoming, join
from git_command.commands.rebase import rebase
from git_command.errors import Failure, Fatal
from git_command.history import tracking
from git_command.history.ancestry import is_ancestor
from git_command.history.tracking import Refspec
from git_command.merges.trees import require_merged
from git_command.options import Args
from git_command.patterns import matches_any
from git_command.remotes.fetching import Fetch, describe
from git_command.remotes.peers import address, connect
from git_command.remotes.pushing import Push
from git_command.storage.config import parse_boolean
from git_command.storage.refs import HEADS, TAGS
from git_command.storage.repository import Repository
from git_command.text import hint, say

_FETCH_OPTIONS = """
  -p, --prune              delete copies of branches that the remote no longer has
  -t, --tags
  --no-tags
  --depth=N
  --unshallow
  -f, --force
"""
_WHOLE_HISTORY = 0x7FFFFFFF


def usual_remote(repo: Repository) -> str:
    return repo.config.get(f"branch.{repo.refs.branch}.remote", "origin")


def open_fetch(repo: Repository, remote: str) -> Fetch:
    url = address(repo.config, remote)
    return Fetch(repo, connect(repo.config, url, repo.top or repo.git_dir), remote, url)


def _prepare(repo: Repository, args: Args, remote: str, name: str) -> Fetch:
    if "--unshallow" in args and not repo.objects.shallow:
        raise Fatal("--unshallow on a complete repository does not make sense")
    job = open_fetch(repo, remote)
    job.tags = args.toggle("--tags", False) if args.any("--tags", "--no-tags") else None
    job.depth = _WHOLE_HISTORY if "--unshallow" in args else args.number("--depth", 0) or None
    job.force, job.quiet, job.reason = "-f" in args, "-q" in args, " ".join([name, *args.words])
    job.dry_run = ("--dry-run", "") in args.given
    if "-p" in args or repo.config.flag("fetch.prune"):
        job.prune()
    return job


@command(_FETCH_OPTIONS)
def fetch(repo: Repository, args: Args) -> int:
    """usage: git fetch [OPTION]... [REMOTE [REFSPEC]...]
    Get another repository's branches and tags.

      --all                    from every remote
      --dry-run
      -q, --quiet
    """
    known, status = repo.config.subsections("remote"), 0
    for remote in known if "--all" in args else args.words[:1] or [usual_remote(repo)] * bool(known):
        if "--all" in args and len(known) > 1 and "-q" not in args:
            say(f"Fetching {remote}")
        job = _prepare(repo, args, remote, "fetch")
        job.run(args.words[1:])
        status |= job.has_failed
    return status


@command(_FETCH_OPTIONS, MERGE_OPTIONS)
def pull(repo: Repository, args: Args) -> int:
    """usage: git pull [OPTION]... [REMOTE [BRANCH]]
    Fetch, and then merge or rebase.

      -r, --rebase[=WHETHER]
      --no-rebase
    """
    require_merged(repo, "Pulling")
    remote, *specs = args.take(0, 2) or [usual_remote(repo)]
    if (
        not specs
        and not repo.config.get(f"branch.{repo.refs.branch}.merge")
        and (not args.words or remote in repo.config.subsections("remote"))
    ):
        raise Failure(
            "There is no tracking information for the current branch.\n"
            "Please specify which branch you want to merge with."
        )
    head, before = repo.refs.head, repo.refs.read(tracking.upstream(repo, repo.refs.branch or "") or "")
    job = _prepare(repo, args, remote, "pull")
    if not (fetched := job.run(specs)) or job.has_failed:
        raise Failure("There are no candidates for merging among the refs that you just fetched.")
    theirs = repo.objects.peel(fetched[0].id)
    choice = repo.config.get(f"branch.{repo.refs.branch}.rebase", repo.config.get("pull.rebase"))
    if args.any("--rebase", "--no-rebase"):
        choice = args.get("--rebase") or "true" if args.toggle("--rebase", False) else "false"
    if policy := repo.config.get("pull.ff"):
        repo.config.override("merge.ff", policy)
    can_forward = not head or is_ancestor(repo.objects, head, theirs)
    if not can_forward and parse_boolean("pull.rebase", choice) and "--ff-only" not in args:
        # If the upstream was rewritten, the commits that it had before are not ours to carry over.
        base = before if before and not specs and is_ancestor(repo.objects, before, head or "") else theirs
        base = theirs if is_ancestor(repo.objects, base, theirs) else base
        passed = [option for option in ("-q", "--autostash") if option in args] + [
            f"-X{x}" for x in args.all("-X")
        ]
        return rebase([*passed, "--onto", theirs, base])
    has_diverged = not can_forward and not is_ancestor(repo.objects, theirs, head or "")
    if has_diverged and not (choice or policy or args.any("--ff", "--no-ff", "--ff-only")):
        advice = hint(
            "You have divergent branches. Pass --rebase, --no-rebase or --ff-only, or set pull.rebase."
        )
        raise Failure(f"{advice}\nfatal: Need to specify how to reconcile divergent branches.", 128)
    description = describe(fetched[0].name, job.url).removesuffix(" of .")
    return join(repo, args, Incoming(theirs, theirs, description, job.reason))


@command()
def push(repo: Repository, args: Args) -> int:
    """usage: git push [OPTION]... [REMOTE [REFSPEC]...]
    Send branches and tags to another repository.

      -u, --set-upstream
      --all                    every branch
      --tags
      --follow-tags            also the annotated tags of what is pushed
      -d, --delete
      -f, --force
      --force-with-lease       force, unless the remote has changed since the last fetch
      --no-verify
      -n, --dry-run
      -q, --quiet
      -v, --verbose
    """
    config, branch = repo.config, repo.refs.branch
    usual = config.get(f"branch.{branch}.pushRemote", config.get("remote.pushDefault", usual_remote(repo)))
    remote, *texts = args.words or [usual]
    if not args.words and remote not in config.subsections("remote"):
        raise Fatal(
            "No configured push destination.\nName one, or add one with\n\n    git remote add <name> <url>"
        )
    if "-d" in args and not texts:
        raise UsageError("--delete needs a ref")
    texts = [f":{text}" for text in texts] if "-d" in args else texts
    texts += [
        f"{prefix}*:{prefix}*" for option, prefix in (("--all", HEADS), ("--tags", TAGS)) if option in args
    ]
    follows = "-u" in args or (
        config.flag("push.autoSetupRemote") and not tracking.upstream(repo, branch or "")
    )
    url = address(config, remote, push=True)
    job = Push(repo, connect(config, url, repo.top or repo.git_dir), remote, url)
    job.plan(
        [Refspec.parse(text) for text in texts or [_usual_refspec(repo, remote)]],
        force="-f" in args,
        lease="--force-with-lease" in args,
    )
    if "--follow-tags" in args:
        job.add_tags()
    if "-n" not in args:
        job.send(verify="--no-verify" not in args)
    is_done = job.report(quiet="-q" in args)
    for update in job.updates if follows and "-n" not in args else []:
        if update.source.startswith(HEADS) and update.target.startswith(HEADS) and not update.refusal:
            name = update.source.removeprefix(HEADS)
            tracking.follow(repo, name, remote, update.target)
            if "-q" not in args:
                say(f"branch '{name}' set up to track '{remote}/{update.target.removeprefix(HEADS)}'.")
    return int(not is_done)


def _usual_refspec(repo: Repository, remote: str) -> str:
    if not (branch := repo.refs.branch):
        raise Fatal("You are not currently on a branch.")
    merge, how = repo.config.get(f"branch.{branch}.merge"), repo.config.get("push.default", "simple")
    if (
        how == "current"
        or remote != usual_remote(repo)
        or (not merge and repo.config.flag("push.autoSetupRemote"))
    ):
        return HEADS + branch
    if not merge:
        raise Fatal(
            f"The current branch {branch} has no upstream branch.\nTo push it and set one, use\n\n"
            f"    git push --set-upstream {remote} {branch}\n"
        )
    if merge != HEADS + branch and how != "upstream":
        raise Fatal(
            "The upstream branch of your current branch does not match\nthe name of your current branch."
        )
    return f"{HEADS}{branch}:{merge}"


@standalone()
def ls_remote(args: Args) -> int:
    """usage: git ls-remote [OPTION]... [REMOTE [PATTERN]...]
    List another repository's refs.

      --heads
      -t, --tags
      --refs                   without HEAD, or what tags point to
      --symref                 also the branch that HEAD names
      --get-url
      --exit-code              end with status 2 if there are none
      -q, --quiet
    """
    repo, config = settings_here()
    remote, *patterns = args.words or [usual_remote(repo) if repo else "origin"]
    url = address(config, remote)
    if "--get-url" in args:
        say(url)
        return 0
    peer, count = connect(config, url, (repo and repo.top) or ""), 0
    kinds = tuple(prefix for option, prefix in (("--heads", HEADS), ("-t", TAGS)) if option in args)
    for name, id in peer.refs.items():
        is_plain = name != "HEAD" and not name.endswith("^{}")
        is_wanted = name.startswith(kinds or "") and (is_plain or "--refs" not in args)
        if is_wanted and matches_any([f"*/{pattern}" for pattern in patterns or ["*"]], f"/{name}"):
            if name == "HEAD" and peer.head and "--symref" in args:
                say(f"ref: {peer.head}\tHEAD")
            say(f"{id}\t{name}")
            count += 1
    return 2 * ("--exit-code" in args and not count)
