"""`git init` and `clone`."""

import os
import re
import shutil

from git_command.commands.declare import standalone
from git_command.errors import Fatal
from git_command.files import checkout
from git_command.files.worktree import Worktree
from git_command.history import tracking
from git_command.options import Args
from git_command.remotes.fetching import Fetch
from git_command.remotes.http import without_credentials
from git_command.remotes.peers import Folder, Peer, address, connect
from git_command.storage import repository
from git_command.storage.config import Config
from git_command.storage.refs import HEADS, REMOTES, TAGS
from git_command.storage.repository import Repository
from git_command.text import note, say


@standalone()
def init(args: Args) -> None:
    """usage: git init [OPTION]... [FOLDER]
    Create an empty repository.

      -b, --initial-branch=NAME  the default is init.defaultBranch, or master
      --bare
      -q, --quiet
    """
    folder = os.path.realpath([*args.take(0, 1), "."][0])
    usual = folder if "--bare" in args else repository.control_folder(folder) or os.path.join(folder, ".git")
    git_dir = os.path.join(folder, os.environ.get("GIT_DIR", usual))
    existed = os.path.exists(f"{git_dir}/HEAD")
    if not existed:
        repository.create(
            git_dir, args.get("-b", Config().get("init.defaultBranch", "master")), bare="--bare" in args
        )
    elif "-b" in args:
        note(f"warning: re-init: ignored --initial-branch={args.get('-b')}")
    if "-q" not in args:
        say(f"{'Reinitialized existing' if existed else 'Initialized empty'} Git repository in {git_dir}/")


@standalone()
def clone(args: Args) -> None:
    """usage: git clone [OPTION]... SOURCE [FOLDER]
    Copy a repository from a folder or an http(s) URL.

      -b, --branch=NAME        check out this branch or tag
      --depth=N                only this many commits of one branch
      --single-branch
      --no-single-branch
      --no-tags
      -n, --no-checkout
      --bare
      --mirror
      -o, --origin=NAME
      -c, --config=NAME=VALUE
      -l, --local              files are always copied, never linked
      --no-hardlinks
      --progress               there is none to show
      -q, --quiet
    """
    url, *rest = args.take(1, 2)
    is_bare, is_path = args.any("--bare", "--mirror"), not re.match(r"[^/]*:", url)
    if is_path and not (os.path.exists(url) or os.path.exists(f"{url}.git")):
        raise Fatal(f"repository '{url}' does not exist")
    url = os.path.join(os.getcwd(), url) if is_path else url
    usual = (
        os.path.basename(os.path.normpath(url).removesuffix("/.git")).removesuffix(".git") + ".git" * is_bare
    )
    typed = rest[0] if rest else usual
    folder, existed = os.path.realpath(typed), os.path.lexists(typed)
    if existed and (not os.path.isdir(folder) or os.listdir(folder)):
        raise Fatal(f"destination path '{typed}' already exists and is not an empty directory.")
    if "-q" not in args:
        note(f"Cloning into {'bare repository ' * is_bare}'{typed}'...")
    git_dir = folder if is_bare else f"{folder}/.git"
    try:
        repository.create(git_dir, Config().get("init.defaultBranch", "master"), bare=is_bare)
        repo = Repository(git_dir, None if is_bare else folder)
        for key, _, value in (setting.partition("=") for setting in args.all("-c")):
            repo.config.set(key, value, add=True)
        _fill(repo, args, connect(repo.config, address(repo.config, url)), url, is_path=is_path)
    except BaseException:
        shutil.rmtree(git_dir if existed else folder, ignore_errors=True)
        if existed:
            os.makedirs(folder, exist_ok=True)
        raise
    if is_path and "-q" not in args:
        note("done.")


def _fill(repo: Repository, args: Args, peer: Peer, url: str, *, is_path: bool) -> None:
    remote, depth = args.get("-o", "origin"), args.number("--depth", 0) or None
    start = peer.head
    if name := args.get("-b"):
        start = next(filter(peer.refs.__contains__, (HEADS + name, TAGS + name)), None)
        if not start:
            raise Fatal(f"Remote branch {name} not found in upstream {remote}")
    branch = start.removeprefix(HEADS) if start and start.startswith(HEADS) else None
    is_single, copies = (
        args.toggle("--single-branch", bool(depth)),
        HEADS if not repo.top else f"{REMOTES}{remote}/",
    )
    spec = f"+{HEADS}*:{copies}*"
    if "--mirror" in args:
        spec = "+refs/*:refs/*"
    elif is_single and start:
        spec = f"+{start}:{copies + branch if branch else start}"
    repo.config.set(f"remote.{remote}.url", url)
    if repo.top or "--mirror" in args:
        repo.config.set(f"remote.{remote}.fetch", spec)
    if is_path and isinstance(peer, Folder):
        if depth:
            note("warning: --depth is ignored in local clones; use file:// instead.")
        depth = None
        _copy_objects(peer.repo, repo)
    if branch:
        repo.refs.point("HEAD", HEADS + branch)
    if branch and repo.top:
        tracking.follow(repo, branch, remote, HEADS + branch)
    if not any(name.startswith("refs/") for name in peer.refs):
        note("warning: You appear to have cloned an empty repository.")
        return

    fetch = Fetch(
        repo, peer, remote, url, False if "--no-tags" in args else None if is_single else True, depth
    )
    reason, commit = f"clone: from {without_credentials(url)}", peer.refs.get(start or "HEAD")
    has_start = not is_single or commit
    for each in fetch.download(fetch.choose([spec] * bool(has_start) + ["HEAD"] * (not start))):
        if each.target and not repo.refs.read(each.target):
            repo.refs.point(each.target, each.id)
    if repo.top and peer.head and repo.refs.read(default := copies + peer.head.removeprefix(HEADS)):
        repo.refs.point(f"{copies}HEAD", default, reason)
    if not commit:
        note("warning: remote HEAD refers to nonexistent ref, unable to checkout")
        return
    commit = repo.objects.peel(commit)
    (repo.refs.set if branch else repo.refs.point)("HEAD", commit, reason)
    if repo.top and "-n" not in args:
        checkout.force(Worktree(repo), repo.objects.files(commit))
        repo.index.save()


def _copy_objects(source: Repository, target: Repository) -> None:
    """Copying the files as they are is far quicker than making a pack. Borrowed objects are fetched later."""
    if os.path.exists(f"{source.common_dir}/objects/info/alternates"):
        return
    for folder in os.scandir(f"{source.common_dir}/objects"):
        if re.fullmatch("[0-9a-f]{2}|pack", folder.name) and folder.is_dir(follow_symlinks=False):
            os.makedirs(copy := f"{target.git_dir}/objects/{folder.name}", exist_ok=True)
            for file in os.scandir(folder.path):
                if file.is_file(follow_symlinks=False):
                    shutil.copyfile(file.path, f"{copy}/{file.name}")
    target.after_transfer(source.objects.shallow)
