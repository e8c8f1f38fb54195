"""The functions, such as `$(patsubst ...)`."""

import os
from collections.abc import Callable
from itertools import count, takewhile, zip_longest

from unixkit.errors import describe
from unixkit.streams import Output, decode, encode, read_file, stdout

from make_command import messages, shell
from make_command.syntax import Pattern, existing_files, substitute, words
from make_command.variables import Expander, Function

FUNCTIONS: dict[str, Function] = {}
_Body = Callable[[Expander, list[str]], str]


def _function(name: str, least: int = 1, most: int = 1, *, lazy: bool = False) -> Callable[[_Body], _Body]:
    def register(body: _Body) -> _Body:
        FUNCTIONS[name] = Function(body, least, most, lazy)
        return body

    return register


def _on_text(name: str, arguments: int, body: Callable[..., str | list[str]]) -> None:
    """Add a function that needs only its arguments. It may give a list of words."""

    def run(_: Expander, texts: list[str]) -> str:
        result = body(*texts[:arguments])
        return result if isinstance(result, str) else " ".join(result)

    _function(name, arguments, arguments)(run)


def _filter(patterns: str, text: str, *, keep: bool) -> list[str]:
    parsed = list(map(Pattern.parse, words(patterns)))
    exact = {pattern.prefix for pattern in parsed if pattern.suffix is None}
    loose = [pattern for pattern in parsed if pattern.suffix is not None]
    return [w for w in words(text) if (w in exact or any(p.stem(w) is not None for p in loose)) == keep]


def _suffix(name: str) -> str:
    return name[dot:] if (dot := name.rfind(".")) > name.rfind("/") else ""


_on_text("subst", 3, lambda old, new, text: text.replace(old, new) if old else text + new)
_on_text("patsubst", 3, lambda old, new, text: substitute(Pattern.parse(old), Pattern.parse(new), text))
_on_text("strip", 1, words)
_on_text("findstring", 2, lambda part, text: part if part in text else "")
_on_text("filter", 2, lambda patterns, text: _filter(patterns, text, keep=True))
_on_text("filter-out", 2, lambda patterns, text: _filter(patterns, text, keep=False))
_on_text("sort", 1, lambda text: sorted(set(words(text))))
_on_text("words", 1, lambda text: str(len(words(text))))
_on_text("firstword", 1, lambda text: words(text)[:1])
_on_text("lastword", 1, lambda text: words(text)[-1:])
_on_text("dir", 1, lambda text: [name[: name.rfind("/") + 1] or "./" for name in words(text)])
_on_text("notdir", 1, lambda text: [name.rpartition("/")[2] for name in words(text)])
_on_text("suffix", 1, lambda text: list(filter(None, map(_suffix, words(text)))))
_on_text("basename", 1, lambda text: [name.removesuffix(_suffix(name)) for name in words(text)])
_on_text("addsuffix", 2, lambda suffix, text: [word + suffix for word in words(text)])
_on_text("addprefix", 2, lambda prefix, text: [prefix + word for word in words(text)])
_on_text("join", 2, lambda a, b: list(map("".join, zip_longest(words(a), words(b), fillvalue=""))))
_on_text("wildcard", 1, existing_files)
_on_text("abspath", 1, lambda text: list(map(os.path.abspath, words(text))))
_on_text("realpath", 1, lambda text: list(map(os.path.realpath, filter(os.path.exists, words(text)))))


def _number(expander: Expander, text: str, which: str, function: str) -> int:
    if not (text.isascii() and text.strip().isdecimal() and len(text) < 100):
        raise expander.error(f"non-numeric {which} argument to '{function}' function: '{text}'")
    if which == "first" and not int(text):
        raise expander.error(f"first argument to '{function}' function must be greater than 0")
    return int(text)


@_function("word", 2, 2)
def _word(expander: Expander, arguments: list[str]) -> str:
    number = _number(expander, arguments[0], "first", "word")
    return "".join(words(arguments[1])[number - 1 : number])


@_function("wordlist", 3, 3)
def _wordlist(expander: Expander, arguments: list[str]) -> str:
    first = _number(expander, arguments[0], "first", "wordlist")
    return " ".join(words(arguments[2])[first - 1 : _number(expander, arguments[1], "second", "wordlist")])


@_function("if", 2, 3, lazy=True)
def _if(expander: Expander, arguments: list[str]) -> str:
    condition, then, otherwise, *_ = *arguments, ""
    return expander.expand(then if expander.expand(condition.strip()) else otherwise)


@_function("or", 1, 0, lazy=True)
def _or(expander: Expander, arguments: list[str]) -> str:
    for argument in arguments:
        if value := expander.expand(argument.strip()):
            return value
    return ""


@_function("and", 1, 0, lazy=True)
def _and(expander: Expander, arguments: list[str]) -> str:
    for argument in arguments:
        if not (value := expander.expand(argument.strip())):
            break
    return value


@_function("foreach", 3, 3, lazy=True)
def _foreach(expander: Expander, arguments: list[str]) -> str:
    name, results = expander.expand(arguments[0]).strip(), []
    for word in words(expander.expand(arguments[1])):
        with expander.within(expander.with_values({name: word})):
            results.append(expander.expand(arguments[2]))
    return " ".join(results)


@_function("call", 1, 0)
def _call(expander: Expander, arguments: list[str]) -> str:
    name = arguments[0].strip()
    if name in expander.functions:
        return expander.call(name, arguments[1:])
    values = {str(number): value for number, value in enumerate([name, *arguments[1:]])}
    # An outer call's further arguments must not show through.
    values |= dict.fromkeys(takewhile(expander.find, map(str, count(len(arguments)))), "")
    variable = expander.find(name)
    with expander.within(expander.with_values(values)):
        may_call_itself = variable and variable.is_recursive and not variable.appends
        return expander.expand(variable.value) if variable and may_call_itself else expander.value(name)


@_function("value")
def _value(expander: Expander, arguments: list[str]) -> str:
    variable = expander.find(arguments[0])
    return variable.value if variable else ""


@_function("origin")
def _origin(expander: Expander, arguments: list[str]) -> str:
    variable = expander.find(arguments[0])
    return variable.origin.name.lower().replace("_", " ") if variable else "undefined"


@_function("flavor")
def _flavor(expander: Expander, arguments: list[str]) -> str:
    variable = expander.find(arguments[0])
    return ("recursive" if variable.is_recursive else "simple") if variable else "undefined"


@_function("eval")
def _eval(expander: Expander, arguments: list[str]) -> str:
    expander.evaluate(arguments[0])
    return ""


@_function("shell")
def _shell(expander: Expander, arguments: list[str]) -> str:
    return shell.capture(expander, arguments[0])


@_function("info")
def _info(_: Expander, arguments: list[str]) -> str:
    stdout.print(", ".join(arguments))
    return ""


@_function("warning")
def _warning(expander: Expander, arguments: list[str]) -> str:
    messages.complain(", ".join(arguments), expander.where)
    return ""


@_function("error")
def _error(expander: Expander, arguments: list[str]) -> str:
    raise expander.error(", ".join(arguments))


@_function("file", 1, 2)
def _file(expander: Expander, arguments: list[str]) -> str:
    request, *texts = arguments
    operation = next((sign for sign in (">>", ">", "<") if request.startswith(sign)), "")
    path = request.removeprefix(operation).strip()
    if not operation or not path:
        raise expander.error(
            "file: missing filename" if operation else f"file: invalid file operation: {request}"
        )
    try:
        if operation == "<":
            return decode(read_file(path)).removesuffix("\n") if os.path.exists(path) else ""
        with Output.create(path, append=operation == ">>") as output:
            output.write_lines([encode(text.removesuffix("\n")) for text in texts])
    except OSError as error:
        raise expander.error(f"open: {describe(error)}") from None
    return ""
