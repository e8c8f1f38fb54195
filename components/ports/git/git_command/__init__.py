"""`git`, on dulwich. Each package here imports only those before it in this list:

storage, files, diffs, history, merges, remotes, commands
"""

from git_command.dispatch import run
from witbox_guest import command


@command
def main(argv: list[str]) -> int:
    return run(argv[1:])
