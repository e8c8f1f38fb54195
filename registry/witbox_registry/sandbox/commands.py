"""Deciding which package each short name means. No name is ever shadowed silently."""

from collections.abc import Collection, Iterator, Mapping

from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.names import Name
from witbox_registry.sandbox.lock import Locked

SHELL_WORDS = """[ alias bg bind break builtin caller case cd command compgen complete compopt continue
    coproc declare dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for
    function getopts hash help history if in jobs kill let local logout mapfile popd printf pushd pwd read
    readarray readonly return select set shift shopt source suspend test then time times trap true type
    typeset ulimit umask unalias unset until wait while"""
"""Bash's keywords and builtins, which come before any command of the same name."""

_FIRST_STANDARD_COMMANDS = frozenset(
    """[ awk b2sum base32 base64 basename bash bc cat chmod cksum cmp column comm cp csplit curl cut date
    dd diff dirname du echo egrep env envsubst expand expr factor false fgrep file find fmt fold grep
    gunzip gzip hd head hexdump hostname iconv id install join jq kill link ln ls md5sum mkdir mktemp mv
    nl nohup nproc numfmt od paste patch pr printenv printf pwd python python3 readlink realpath rev rm
    rmdir sed seq sh sha1sum sha224sum sha256sum sha384sum sha512sum shuf sleep sort split sqlite3 stat
    strings sum tac tail tar tee test timeout touch tr tree true truncate tsort uname unexpand uniq
    unlink unzip wc which whoami xargs xxd yes zcat zip""".split()  # noqa: SIM905
)
"""The standard commands of witbox 0.1. Add none: a user's package or function may have any later name."""


def yields(command: str, package: Locked) -> bool:
    """Whether the package gives up this name to any other package, or to a function, that has it."""
    return package.bundled and command not in _FIRST_STANDARD_COMMANDS


def assign_commands(listed: Collection[Locked], chosen: Mapping[str, Name]) -> dict[str, Locked]:
    by_name = {package.name: package for package in listed}
    commands = {command: _chosen_package(command, name, by_name) for command, name in chosen.items()}
    renamed = {package.name for command, package in commands.items() if command not in package.commands}

    claims: dict[str, list[Locked]] = {}
    for package in listed:
        for command in package.commands:
            claims.setdefault(command, []).append(package)

    clashes = {}
    for command, claimants in claims.items():
        if len(claimants) > 1:
            # One that its owner gave another name steps back from its own.
            claimants = [package for package in claimants if package.name not in renamed]
        if len(claimants) > 1:
            claimants = [package for package in claimants if not yields(command, package)] or claimants
        if len(claimants) == 1:
            commands.setdefault(command, claimants[0])
        elif claimants and command not in chosen:
            clashes[command] = claimants
    if clashes:
        raise WitboxError("\n".join(_clash(command, claimants) for command, claimants in clashes.items()))
    return commands


def hidden_by_the_shell(commands: Mapping[str, Locked]) -> Iterator[str]:
    for command in SHELL_WORDS.split():
        if (package := commands.get(command)) and not package.bundled:
            by_other_names = (
                name for name, other in commands.items() if other is package and name != command
            )
            if len(package.commands) > 1 or not any(by_other_names):
                yield (
                    f"In a script, {command} is the shell's own. Reach {package.name} by its full name, "
                    "or install it with `--as COMMAND`."
                )


def _chosen_package(command: str, name: Name, listed: Mapping[Name, Locked]) -> Locked:
    package = listed.get(name)
    if package is None:
        hint = did_you_mean(str(name), map(str, listed)) or f" Run `witbox install {name}`."
        raise WitboxError(f"[commands] gives {command} to {name}, which the sandbox does not list.{hint}")
    if not package.commands:
        raise WitboxError(f"{name} cannot be the command {command}: it is an interface, with nothing to run.")
    if len(package.commands) > 1 and command not in package.commands:
        hint = did_you_mean(command, package.commands)
        raise WitboxError(f"{name} tells its commands apart by name, and has none called {command}.{hint}")
    return package


def _clash(command: str, claimants: list[Locked]) -> str:
    names = [str(package.name) for package in sorted(claimants, key=lambda package: not package.bundled)]
    return (
        f"The command {command} is claimed by {' and '.join(names)}. Settle it under [commands] in "
        f'sandbox.toml, such as {command} = "{names[-1]}", or install with `--as COMMAND`.'
    )
