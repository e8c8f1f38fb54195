"""The functions of `witbox:process` as steps."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from witbox._journal.clocks import FixedClock
from witbox._journal.track import Track, brief
from witbox._kernel import spawning
from witbox._kernel.process import Process
from witbox._streams.base import CHUNK, Status


def host_call(process: Process, name: str, handler: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    track = process.track
    assert track is not None
    result = _perform(process, track, name, handler, arguments)
    if isinstance(track.clock, FixedClock):
        with suppress(OSError):
            if changed := _changed_file(process, name, arguments, result):
                track.clock.stamp(changed)
    return result


def _perform(
    process: Process, track: Track, name: str, handler: Callable[..., Any], arguments: tuple[Any, ...]
) -> Any:
    work = partial(handler, process, *arguments)
    match name, arguments:
        case "spawn" | "run", _:  # Only their start is a step.
            return work()
        case "read", [fd, limit] if limit:
            return track.read(process.stream(fd), min(limit, CHUNK))
        case "read-until", [fd, delimiter, limit] if limit:
            return track.read(process.stream(fd), min(limit, CHUNK), delimiter)
        case "write", [fd, data]:
            return track.write(process.stream(fd), data)
        case "readable", [fd, _] if process.stream(fd).is_outside:
            return track.observe("look for input", work)
        case "readable", [fd, seconds]:
            has_input = partial(handler, process, fd)
            return track.wait_at_most(seconds, "look for input", partial(has_input, 0), has_input)
        case "wait", [children, seconds]:
            has_news = partial(spawning.has_news, process, children)
            has_news(0)  # A stranger among them is an error before any step.
            collect = partial(handler, process, children, 0)
            if seconds is None:
                return track.step("wait for a child", collect, has_news)
            return track.wait_at_most(seconds, "wait for a child", collect, has_news)
    action = " ".join([name, *map(brief, arguments)])
    if name in ("stat", "describe"):  # Times and inode numbers are the machine's.
        return Status(*track.observe(action, lambda: track.clock.show(Status(**work()))))._asdict()
    return track.step(action, work)


def _changed_file(process: Process, name: str, arguments: tuple[Any, ...], result: Any) -> Status | None:
    match name, arguments:
        case "write" | "truncate", [fd, _]:
            return process.stream(fd).status()
        case "open", [_, how, _] if "create" in how or "truncate" in how:
            return process.stream(result).status()
        case ("make-directory", [path, _]) | ("symlink", [_, path]):
            return process.files.stat(path, follow=False)
    return None
