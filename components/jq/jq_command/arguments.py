"""The options that bind variables, which take two words each and so aren't of GNU's kind."""

from dataclasses import dataclass, field

from unixkit.errors import CommandError, UsageError, reason
from unixkit.streams import read_file

from jq_command.data.decoding import JsonError, decode_all, decode_one
from jq_command.data.values import Value

_BINDING_OPTIONS = ("--arg", "--argjson", "--slurpfile", "--rawfile")


@dataclass
class CommandLine:
    options: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    named: dict[str, Value] = field(default_factory=dict)
    positional: list[Value] = field(default_factory=list)


def split_command_line(words: list[str]) -> CommandLine:
    line, mode, only_operands = CommandLine(), "", False
    rest = iter(words)
    for word in rest:
        # A filter may start with a dash, as in `-.` and `-1`.
        if only_operands or not (word[:1] == "-" and (word[1:2] == "-" or word[1:2].isalpha())):
            if mode and line.operands:
                line.positional.append(word if mode == "--args" else _parse(word, mode))
            else:
                line.operands.append(word)
        elif word == "--":
            only_operands = True
        elif word in ("--args", "--jsonargs"):
            mode = word
        elif word in _BINDING_OPTIONS:
            name, text = next(rest, None), next(rest, None)
            if name is None or text is None:
                raise UsageError(f"{word} takes two parameters (e.g. {word} varname value)")
            line.named.setdefault(name, _value(word, text))
        elif word in ("--indent", "-L", "--library-path"):
            line.options += filter(None, [word, next(rest, None)])
        else:
            line.options.append(word)
    return line


def read_text(path: str) -> str:
    try:
        return read_file(path).decode(errors="replace")
    except OSError as error:
        raise CommandError(f"Could not open {path}: {reason(error)}") from None


def _parse(text: str, option: str) -> Value:
    try:
        return decode_one(text)
    except ValueError:
        raise UsageError(f"invalid JSON text passed to {option}") from None


def _value(option: str, text: str) -> Value:
    if option in ("--arg", "--argjson"):
        return text if option == "--arg" else _parse(text, option)
    content = read_text(text)
    try:
        return content if option == "--rawfile" else decode_all(content.removeprefix("\ufeff"))
    except JsonError as error:
        raise CommandError(f"Bad JSON in {option} {text}: {error.describe(content)}") from None
