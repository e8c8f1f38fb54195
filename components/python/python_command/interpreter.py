"""A program's life: setting up `sys`, running `__main__`, reporting how it ended, and cleaning up."""

import atexit
import builtins
import code
import contextlib
import gc
import io
import linecache
import marshal
import os
import runpy
import site
import sys
import textwrap
import traceback
import warnings
import zipfile
from collections.abc import Callable
from importlib.util import MAGIC_NUMBER, find_spec
from types import CodeType, ModuleType, TracebackType

from python_command import missing, preload, site_packages
from python_command.flags import HELP, Flags
from witbox_guest import process
from witbox_guest._runtime import is_out_of_memory, wind_down

_FLUSH_FAILED = 120
_BYTECODE_HEADER = 16


def interpret(flags: Flags) -> int:
    if flags.has("h?"):
        print(HELP, end="")
        return 0
    if flags.has("V"):
        print("Python", sys.version if flags.switches.count("V") > 1 else sys.version.split()[0])
        return 0
    _set_up(flags)
    preloaded = set(sys.modules) - {"__main__"}
    status = _run_and_report(lambda: _run_and_interact(flags))
    status = _run_and_report(wind_down) or status
    atexit._run_exitfuncs()
    return status if _finalize(preloaded) else _FLUSH_FAILED


def _set_up(flags: Flags) -> None:
    variables = {} if flags.has("EI") else os.environ
    sys.executable = "/usr/bin/python3"
    sys.dont_write_bytecode = True
    sys.path[:] = [os.path.abspath(part) for part in variables.get("PYTHONPATH", "").split(":") if part]
    sys.path_importer_cache.clear()
    for folder in sys.path:
        preload.make_way_for(folder)
    if not flags.has("S"):
        sys.path.append(site_packages.FOLDER)
        site.setquit()
        site.sethelper()
    for name, has_value, value in (extra.partition("=") for extra in flags.extras):
        sys._xoptions[name] = value if has_value else True
    sys.warnoptions[:] = filter(None, [*variables.get("PYTHONWARNINGS", "").split(","), *flags.warnings])
    warnings._processoptions(sys.warnoptions)  # type: ignore[attr-defined]
    if flags.has("u") or variables.get("PYTHONUNBUFFERED"):
        sys.stdout = sys.__stdout__ = _unbuffered(1, "surrogateescape")  # type: ignore[misc]
        sys.stderr = sys.__stderr__ = _unbuffered(2, "backslashreplace")  # type: ignore[misc]
    if setting := variables.get("PYTHONIOENCODING"):
        _set_stream_encoding(*setting.partition(":")[::2])
    sys.modules["__main__"] = ModuleType("__main__")
    vars(sys.modules["__main__"])["__builtins__"] = builtins


def _set_stream_encoding(encoding: str, errors: str) -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            chosen = stream.errors if stream is sys.stderr else errors or "strict"
            stream.reconfigure(encoding=encoding or None, errors=chosen)


def _unbuffered(fd: int, errors: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(open(fd, "wb", 0, closefd=False), "utf-8", errors, write_through=True)


def _run_and_interact(flags: Flags) -> None:
    _run(flags)
    if flags.has("i"):
        code.interact("", local=vars(sys.modules["__main__"]), exitmsg="")


def _run_and_report(action: Callable[[], object]) -> int:
    try:
        action()
    except SystemExit as exit:
        if exit.code is None or isinstance(exit.code, int):
            return (exit.code or 0) & 0xFF
        print(exit.code, file=sys.stderr)
        return 1
    except BaseException as error:
        error.__traceback__ = _without_our_frames(error.__traceback__)
        if isinstance(error, ModuleNotFoundError) and error.name:
            error.add_note(missing.advice_on(error.name))
        with contextlib.suppress(OSError, ValueError, AttributeError):
            sys.stdout.flush()
        hook = traceback.print_exception if sys.excepthook is sys.__excepthook__ else sys.excepthook
        hook(type(error), error, error.__traceback__)
        if is_out_of_memory(error):
            raise  # The host learns from this that its limit was the cause.
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _without_our_frames(frames: TracebackType | None) -> TracebackType | None:
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    return frames


def _run(flags: Flags) -> None:
    if flags.text is not None:
        sys.argv = ["-c", *flags.operands]
        _search_first("", flags)
        text = textwrap.dedent(flags.text) if flags.text.lstrip("\n")[:1].isspace() else flags.text
        linecache.cache["<string>"] = (len(text), None, text.splitlines(keepends=True), "<string>")
        _execute(text, "<string>", flags)
    elif flags.module is not None:
        sys.argv = ["-m", *flags.operands]
        _search_first(os.getcwd(), flags)
        _run_module(flags.module)
    elif flags.operands and flags.operands[0] != "-":
        sys.argv = flags.operands
        _run_file(flags.operands[0], flags)
    else:
        sys.argv = flags.operands or [""]
        _search_first("", flags)
        vars(sys.modules["__main__"])["__file__"] = "<stdin>"
        if not flags.has("i"):
            _execute(sys.stdin.buffer.read(), "<stdin>", flags)


def _run_module(name: str) -> None:
    top = name.partition(".")[0]
    if top and top not in sys.modules and not find_spec(top):
        if name == "pip" and process.which("pip"):
            raise SystemExit(process.run(["pip", *sys.argv[1:]]))
        raise SystemExit(f"{sys.executable}: No module named {top}\n{missing.advice_on(top)}")
    if not hasattr(sys.modules.get(name), "__path__"):
        sys.modules.pop(name, None)  # runpy warns about a module that is already imported.
    runpy._run_module_as_main(name)  # type: ignore[attr-defined]


def _run_file(name: str, flags: Flags) -> None:
    path = os.path.abspath(name)
    if os.path.isdir(path) or (
        not name.endswith(".py") and os.path.isfile(path) and zipfile.is_zipfile(path)
    ):
        sys.path.insert(0, path)
        runpy._run_module_as_main("__main__", alter_argv=False)  # type: ignore[attr-defined]
        return
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        print(f"python3: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        raise SystemExit(2) from None
    if source.startswith(MAGIC_NUMBER):
        source = marshal.loads(source[_BYTECODE_HEADER:])
    elif flags.has("x"):
        source = b"\n" + source.partition(b"\n")[2]
    _search_first(os.path.dirname(os.path.realpath(path)), flags)
    vars(sys.modules["__main__"]).update(__file__=path, __cached__=None)
    _execute(source, path, flags)


def _search_first(folder: str, flags: Flags) -> None:
    if not flags.has("PI"):
        sys.path.insert(0, folder)
        preload.make_way_for(folder)


def _execute(source: str | bytes | CodeType, filename: str, flags: Flags) -> None:
    level = min(flags.switches.count("O"), 2)
    if not isinstance(source, CodeType):
        source = compile(source, filename, "exec", dont_inherit=True, optimize=level)
    exec(source, vars(sys.modules["__main__"]))


def _finalize(preloaded: set[str]) -> bool:
    """Save what unclosed files hold and run finalizers. Say whether standard output could be written."""
    # The collector may close a file before the buffer in front of it, so flush these first.
    for file in gc.get_objects():
        if issubclass(type(file), io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                file.flush()
    for name in sys.modules.keys() - preloaded:
        del sys.modules[name]
    gc.collect()
    try:
        if sys.stdout is not None and not getattr(sys.stdout, "closed", False):
            sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        print(f"Exception ignored while flushing sys.stdout: {error}", file=sys.stderr)
        return False
    return True
