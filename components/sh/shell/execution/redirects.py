"""Redirections."""

import errno
import os
from collections.abc import Callable

from unixkit.errors import describe
from unixkit.escapes import to_bytes

from shell.expansion.parts import compile_text
from shell.expansion.pieces import TextExpander
from shell.expansion.words import compile_document, compile_words
from shell.state import access
from shell.state.errors import ShellError, VariableError
from shell.state.shell import Action, Shell
from shell.state.streams import MAX_DESCRIPTOR, Prepared, Stream
from shell.syntax.nodes import Redirect, Word

_WRITE = os.O_WRONLY | os.O_CREAT
_OPEN_FLAGS = {
    "<": os.O_RDONLY,
    "<>": os.O_RDWR | os.O_CREAT,
    **dict.fromkeys([">", ">|", "&>", ">&"], _WRITE | os.O_TRUNC),
    **dict.fromkeys([">>", "&>>"], _WRITE | os.O_APPEND),
}

Saved = list[tuple[int, Stream | None]]
Redirection = Callable[[Shell, Saved], None]


class RedirectionFailed(Exception):
    """The command didn't run, and the reason is already printed."""


def run_redirected(sh: Shell, redirections: list[Redirection], body: Action, *, keep: bool = False) -> int:
    """To `keep` them is to let go of the old streams at once, so that their readers see the end."""
    saved: Saved = []
    try:
        try:
            for redirection in redirections:
                redirection(sh, saved)
        except (OSError, VariableError) as error:
            sh.complain(describe(error) if isinstance(error, OSError) else str(error))
            raise RedirectionFailed from None
        while keep and saved:
            if (stream := saved.pop()[1]) is not None:
                stream.release()
        return body(sh)
    except ShellError as error:
        sh.report(error)
        raise
    finally:
        for number, stream in reversed(saved):
            sh.descriptors.bind(number, stream)
            if stream is not None:
                stream.release()


def _rebind(sh: Shell, saved: Saved, number: int, stream: Stream | None) -> None:
    previous = sh.descriptors.streams.get(number)
    if previous is not None:
        previous.users += 1
    saved.append((number, previous))
    sh.descriptors.bind(number, stream)


def _refusal(subject: object, reason: str) -> OSError:
    return OSError(errno.EINVAL, reason, str(subject))


def compile_redirect(node: Redirect) -> Redirection:
    operator, descriptor = node.operator, node.descriptor
    default = 0 if operator[0] == "<" else 1
    target = _compile_input(node) if operator.startswith("<<") else _compile_path(node.target)

    def attach(sh: Shell, saved: Saved, stream: Stream) -> None:
        if not isinstance(descriptor, str):
            _rebind(sh, saved, default if descriptor is None else descriptor, stream)
            return
        number = sh.descriptors.free_number()
        _rebind(sh, saved if sh.shopt.varredir_close else [], number, stream)
        access.assign_reference(sh, descriptor, str(number))

    def duplicate(sh: Shell, saved: Saved, text: str) -> None:
        if text == "-":
            number = _number_in(sh, descriptor) if isinstance(descriptor, str) else descriptor
            _rebind(sh, saved, default if number is None else number, None)
            return
        source = int(text.removesuffix("-")[:9])
        if source != (default if descriptor is None else descriptor):
            attach(sh, saved, sh.descriptors.get(source))
            if text.endswith("-"):
                sh.descriptors.bind(source, None)

    def redirect(sh: Shell, saved: Saved) -> None:
        if isinstance(descriptor, int) and descriptor > MAX_DESCRIPTOR:
            raise _refusal(descriptor, os.strerror(errno.EBADF))
        text = target(sh)
        if operator not in _OPEN_FLAGS and operator != "<&":
            attach(sh, saved, Prepared(to_bytes(text)))
        elif operator[-1] == "&" and (text == "-" or text.removesuffix("-").isdecimal()):
            duplicate(sh, saved, text)
        elif operator == "<&" or (operator == ">&" and descriptor not in (None, 1)):
            raise _refusal(text, "ambiguous redirect")
        else:
            attach(sh, saved, stream := _open(sh, text, operator))
            if "&" in operator:
                _rebind(sh, saved, 2, stream)

    return redirect


def _compile_path(word: Word) -> TextExpander:
    expand = compile_words([word])

    def path(sh: Shell) -> str:
        fields = expand(sh)
        if len(fields) != 1:
            raise _refusal(word.source, "ambiguous redirect")
        return fields[0]

    return path


def _compile_input(node: Redirect) -> TextExpander:
    document = node.document
    if document is None:
        text = compile_text(node.target.parts)
        return lambda sh: text(sh) + "\n"
    if document.is_literal:
        return lambda sh: document.body

    def expand(sh: Shell) -> str:
        try:
            body = compile_document(document.body, sh.current.line)
        except ShellError as error:
            raise _refusal("here-document", str(error)) from None
        return body(sh)

    return expand


def _number_in(sh: Shell, reference: str) -> int:
    location = access.parse_reference(reference)
    text = location and access.read(sh, location.name, location.subscript)
    if not text or not text.isdecimal():
        raise _refusal(reference, "ambiguous redirect")
    return int(text[:9])


def _open(sh: Shell, path: str, operator: str) -> Stream:
    if path.startswith(("/dev/tcp/", "/dev/udp/")):
        raise _refusal(path, "the shell has no network access; use curl")
    if sh.options.noclobber and operator in (">", "&>", ">&") and os.path.isfile(path):
        raise _refusal(path, "cannot overwrite existing file")
    return sh.descriptors.open(path, _OPEN_FLAGS[operator])
