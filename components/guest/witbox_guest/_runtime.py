"""What happens around each export: waking from the snapshot, flushing, exiting and reporting errors."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from witbox_guest import _archive, _wasi

_BROKEN_PIPE = 141
_PAGE = 1 << 16

on_start: list[Callable[[], object]] = []
"""What undoes the build's own arrangements, or renews what the snapshot froze."""
before_snapshot: list[Callable[[], object]] = []
"""What the build runs after the author's imports."""
before_exit: list[Callable[[], object]] = []
"""What a command runs after its `main`, and before `atexit`'s functions."""

_started = False
_in_export = True  # Until the build ends, an exported method is an ordinary one.


def finish_build() -> None:
    global _in_export
    _in_export = False
    flush()  # Or every instance would print what the imports left in the buffers.
    # A collection writes to every object that it visits, and each page written to is a page copied.
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


def start() -> None:
    """Connect a fresh instance to its arguments, environment, directory and streams, once."""
    global _started
    if _started:
        return
    _started = True
    sys.modules.get("witbox_guest._posix", _wasi).start()
    for action in on_start:
        action()


def in_export() -> bool:
    return _in_export


def exported(function: Callable[..., Any], passed: tuple[type[Exception], ...] = ()) -> Callable[..., Any]:
    """Wrap an export's body. An exception that isn't among `passed` ends the instance."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        global _in_export
        if _in_export:
            return function(*arguments, **keywords)
        _in_export = True
        try:
            start()
            try:
                return function(*arguments, **keywords)
            finally:
                flush()
        except passed:
            raise
        except SystemExit as request:
            exit_now(_status(request.code))
        except BrokenPipeError:
            exit_now(_BROKEN_PIPE)
        except BaseException as error:
            report(error)
            os.abort()
        finally:
            _in_export = False

    return call


def run_command(main: Callable[[list[str]], int | None]) -> int:
    """Run a command to its end, and give its status."""
    try:
        try:
            status = _status(main(sys.argv))
        finally:
            wind_down()
    except SystemExit as request:
        status = _status(request.code)
    except BrokenPipeError:
        status = _BROKEN_PIPE
    except BaseException as error:
        report(error)
        status = 1
    atexit._run_exitfuncs()
    try:
        flush()
    except BrokenPipeError:
        status = status or _BROKEN_PIPE
    except OSError as error:
        _complain(f"{sys.argv[0]}: write error: {error.strerror}\n")
        status = status or 1
    return status


def wind_down() -> None:
    while before_exit:
        before_exit.pop()()


def flush() -> None:
    for stream in (sys.stderr, sys.stdout):
        if stream is not None and not getattr(stream, "closed", False):
            stream.flush()


def exit_now(status: int) -> NoReturn:
    """End the instance with this status. Nothing is flushed."""
    sys.modules["wit_world.imports.wasi_cli_exit"].exit_with_code(status & 0xFF)
    os.abort()


def report(error: BaseException) -> None:
    """Print the author's part of a traceback."""
    if is_out_of_memory(error):
        out_of_memory()
    _complain(describe(error))


def describe(error: BaseException) -> str:
    """A traceback without this library's frames, with paths from the package's folder."""
    import traceback

    whole = traceback.TracebackException.from_exception(error)
    pending = [whole]
    while pending:
        part = pending.pop()
        part.stack[:] = [frame for frame in part.stack if not _is_machinery(frame.filename)]
        for frame in part.stack:
            frame.filename = frame.filename.removeprefix(f"{_archive.APP}/")
        pending += filter(None, [part.__cause__, part.__context__, *(part.exceptions or ())])
    return "".join(whole.format())


def is_out_of_memory(error: BaseException) -> bool:
    """A plain MemoryError with a message has another cause, such as source that nests too deeply."""
    return isinstance(error, MemoryError) and not (type(error) is MemoryError and error.args)


def out_of_memory() -> NoReturn:
    """Trap with the memory grown to its cap, which is how a host knows that its limit was the cause."""
    held = []
    size = 1 << 30
    while size >= _PAGE:
        try:
            # Unlike `bytes(size)`, a reader leaves its buffer untouched, so the host commits no pages.
            held.append(io.BufferedReader(_wasi.Null(), size))
        except MemoryError:
            size //= 2
    os.abort()


def _is_machinery(filename: str) -> bool:
    return filename.startswith((f"{_archive.APP}/witbox_guest/", "<frozen importlib", "/python/importlib/"))


def _status(code: object) -> int:
    if code is None or isinstance(code, int):
        return (code or 0) & 0xFF
    _complain(f"{code}\n")
    return 1


def _complain(text: str) -> None:
    try:
        sys.stderr.write(text)
        sys.stderr.flush()
    except (OSError, ValueError, AttributeError):
        pass  # The stream is closed or gone, and the status must still get out.
