"""`set`, `shopt`, `shift` and `getopts`."""

from itertools import takewhile

from shell.builtins.arguments import USAGE_STATUS, number_in, parse_options, sole_number
from shell.builtins.declarations import list_all
from shell.state import access
from shell.state.errors import Exit, ShellError
from shell.state.options import LETTERS, Switches
from shell.state.shell import Shell
from shell.state.special import POSIX_SWITCH
from shell.syntax.words import is_name

_UNSUPPORTED = ("keyword", "onecmd")
_SET_LETTERS = "o" + "".join(LETTERS)
_FIXED_AT_START = ("login_shell", "restricted_shell")


def set_option(sh: Shell, name: str, value: bool) -> None:
    if value and name in _UNSUPPORTED:
        raise ShellError(f"{name}: this option is not supported", USAGE_STATUS)
    if not sh.options.switch(name, value):
        raise ShellError(f"{name}: invalid option name", USAGE_STATUS)
    if name == "posix":
        _mirror_posix_mode(sh, value)
    if value and name in ("vi", "emacs"):
        sh.options.switch("emacs" if name == "vi" else "vi", False)


def _mirror_posix_mode(sh: Shell, enabled: bool) -> None:
    if not enabled:
        access.unset(sh, access.Location(POSIX_SWITCH))
        return
    sh.shopt.inherit_errexit = True
    if sh.text_of(POSIX_SWITCH) is None:
        access.assign(sh, POSIX_SWITCH, "y")


def set_(sh: Shell, arguments: list[str]) -> int:
    """Set options and the positional parameters, or show the variables."""
    if not arguments:
        list_all(sh)
    _check_letters(arguments)
    _apply_arguments(sh, arguments)
    if sh.options.noexec:
        raise Exit(0)
    return 0


def _check_letters(arguments: list[str]) -> None:
    """One wrong letter keeps all the options from taking effect."""
    for word in takewhile(lambda word: word.startswith(("-", "+")) and word not in ("-", "--"), arguments):
        if unknown := word[1:].lstrip(_SET_LETTERS):
            raise ShellError(f"{word[0]}{unknown[0]}: invalid option", USAGE_STATUS)


def _apply_arguments(sh: Shell, arguments: list[str]) -> None:
    while arguments and arguments[0].startswith(("-", "+")):
        word = arguments.pop(0)
        if word == "--":
            sh.arguments = arguments
            return
        if word == "-":
            sh.options.xtrace = sh.options.verbose = False
            break
        _check_letters([word])
        for letter in word[1:]:
            if letter != "o":
                set_option(sh, LETTERS[letter], word[0] == "-")
            elif arguments and not arguments[0].startswith(("-", "+")):
                set_option(sh, arguments.pop(0), word[0] == "-")
            else:
                _show(sh, sh.options, sh.options.listing(), as_commands=word[0] == "+")
    if arguments:
        sh.arguments = arguments


def _show(sh: Shell, switches: Switches, values: dict[str, bool], *, as_commands: bool) -> None:
    def line(name: str, enabled: bool) -> str:
        if not as_commands:
            return f"{name:15}\t{'on' if enabled else 'off'}\n"
        if switches is sh.options:
            return f"set {'-' if enabled else '+'}o {name}\n"
        return f"shopt {'-s' if enabled else '-u'} {name}\n"

    sh.write("".join(line(name, enabled) for name, enabled in values.items()))


def _set_shopt(sh: Shell, name: str, value: bool) -> None:
    if name not in _FIXED_AT_START:
        sh.shopt.switch(name, value)
    if name == "extdebug":
        sh.options.errtrace = sh.options.functrace = value


def shopt(sh: Shell, arguments: list[str]) -> int:
    """Set (-s), unset (-u) or show bash's own options."""
    options, names = parse_options(arguments, "psuoq")
    if "s" in options and "u" in options:
        raise ShellError("cannot set and unset shell options simultaneously")
    switches = sh.options if "o" in options else sh.shopt
    values, changes = switches.listing(), "s" in options or "u" in options
    unknown = [name for name in names if name not in values]
    for name in unknown:
        sh.complain(f"shopt: {name}: invalid {'' if 'o' in options else 'shell '}option name")
    if names and changes:
        for name in filter(values.__contains__, names):
            (set_option if switches is sh.options else _set_shopt)(sh, name, "s" in options)
        return int(bool(unknown))
    shown = {name: values[name] for name in names or values if name in values}
    if changes:
        shown = {name: enabled for name, enabled in shown.items() if enabled == ("s" in options)}
    if "q" not in options:
        _show(sh, switches, shown, as_commands="p" in options)
    return int(bool(unknown or (names and not all(shown.values()))))


def shift(sh: Shell, arguments: list[str]) -> int:
    """Drop the first positional parameters."""
    count = sole_number(sh, "shift", arguments, 1)
    if count is None:
        return 1
    if 0 <= count <= len(sh.arguments):
        sh.arguments = sh.arguments[count:]
        return 0
    if count < 0 or sh.shopt.shift_verbose or sh.options.posix:
        sh.complain(f"shift: {count}: shift count out of range")
    return 1


class _OptionIndex(str):
    """A value of OPTIND that knows its place in `-abc`, so that `local` saves that and `=` resets it."""

    letters_used = 0


def getopts(sh: Shell, arguments: list[str]) -> int:
    """Take the next option from the positional parameters."""
    _, operands = parse_options(arguments, "")
    if len(operands) < 2:
        raise ShellError("usage: getopts optstring name [arg ...]", USAGE_STATUS)
    accepted, name, *words = operands
    words = words or sh.arguments
    stored = sh.text_of("OPTIND") or ""
    index = max(number_in(stored) or 1, 1)
    used = stored.letters_used if isinstance(stored, _OptionIndex) else 0
    word = words[index - 1] if index <= len(words) else ""
    if word == "--" or not word.startswith("-") or word == "-":
        return _report_option(sh, name, "?", None, (min(index + (word == "--"), len(words) + 1), 0)) or 1
    used = used if used < len(word) - 1 else 0
    letter, rest = word[used + 1], word[used + 2 :]
    position, following = (index, used + 1) if rest else (index + 1, 0), (index + 1, 0)
    is_silent = accepted.startswith(":")
    if letter == ":" or letter not in accepted:
        problem, result = "illegal option", "?"
    elif letter + ":" not in accepted:
        return _report_option(sh, name, letter, None, position)
    elif rest or index < len(words):
        return _report_option(sh, name, letter, rest or words[index], following if rest else (index + 2, 0))
    else:
        problem, result = "option requires an argument", ":" if is_silent else "?"
    if not is_silent and sh.text_of("OPTERR") != "0":
        sh.write_error(f"{sh.name}: {problem} -- {letter}\n")
    return _report_option(sh, name, result, letter if is_silent else None, position)


def _report_option(sh: Shell, name: str, option: str, value: str | None, position: tuple[int, int]) -> int:
    index = _OptionIndex(position[0])
    index.letters_used = position[1]
    access.assign(sh, "OPTIND", index)
    if (variable := access.changeable(sh, "OPTIND")).text == index:
        variable.text = index  # The integer attribute left a plain string.
    if value is None:
        access.unset(sh, access.Location("OPTARG"))
    else:
        access.assign(sh, "OPTARG", value)
    if not is_name(name):
        raise ShellError(f"`{name}': not a valid identifier")
    access.assign(sh, name, option)
    return 0
