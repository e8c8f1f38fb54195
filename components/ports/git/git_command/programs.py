"""Starting the user's own programs: hooks, editors and shell aliases."""

import os
from collections.abc import Mapping

from unixkit.streams import stdout

from git_command.errors import Failure
from git_command.storage.repository import Repository
from witbox_guest import process


def shell(script: str, *arguments: str, cwd: str | None = None) -> int:
    stdout.flush()
    return process.run(["sh", "-c", f'{script} "$@"' if arguments else script, "sh", *arguments], cwd=cwd)


def find_hook(repo: Repository, name: str) -> str | None:
    folder = os.path.expanduser(repo.config.get("core.hooksPath", f"{repo.common_dir}/hooks"))
    path = os.path.join(repo.top or repo.git_dir, folder, name)
    return path if os.access(path, os.X_OK) else None


def hook(
    repo: Repository, name: str, *arguments: str, given: str = "", env: Mapping[str, str] | None = None
) -> bool:
    """Run a hook, if it is there, with `given` as its input. Say whether it lets the command go on."""
    if not (path := find_hook(repo, name)):
        return True
    stdout.flush()
    reader, writer = process.pipe(unbounded=True)
    with open(writer, "wb") as pipe:
        pipe.write(os.fsencode(given))
    with open(reader, "rb"):
        cwd, variables = repo.top or repo.git_dir, {**os.environ, **(env or {})}
        return process.run([path, *arguments], cwd=cwd, env=variables, fds={0: reader, 1: 2, 2: 2}) == 0


def edit(repo: Repository, name: str, editor: str = "") -> str:
    """Let the user's editor change a file in the control folder, and return what it holds then."""
    variable = os.environ.get
    editor = editor or variable("GIT_EDITOR") or repo.config.get("core.editor")
    editor = editor or variable("VISUAL") or variable("EDITOR") or ""
    if editor and shell(editor, f"{repo.git_dir}/{name}", cwd=repo.top):
        raise Failure(f"error: There was a problem with the editor '{editor}'.")
    return repo.read(name) or ""  # With no editor, the text stands as it was offered.
