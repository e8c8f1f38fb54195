"""The subcommands. Importing a module declares those that it has."""

from git_command.commands import (  # noqa: F401
    apply,
    archive,
    bisect,
    blame,
    branch,
    cherry_pick,
    clone,
    commit,
    config,
    describe,
    diff,
    fsck,
    grep,
    index,
    log,
    mail,
    merge,
    objects,
    rebase,
    refs,
    remote,
    reset,
    rev_parse,
    staging,
    stash,
    status,
    switch,
    syncing,
    tag,
    worktree,
)
from git_command.commands.declare import COMMANDS

__all__ = ["COMMANDS"]
