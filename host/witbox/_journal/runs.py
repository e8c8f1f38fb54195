"""Recording, replaying and resuming, from the file to the result."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn, TypeVar

from witbox._errors import Conflict, Diverged
from witbox._files.changes import Review, apply
from witbox._files.filesystem import Copy
from witbox._files.fingerprints import fingerprints_of
from witbox._interfaces.loading import load
from witbox._journal import file
from witbox._journal.clocks import Clock, FixedClock
from witbox._journal.file import Journal, Opening
from witbox._journal.recorder import Recorder
from witbox._journal.replayer import Replayer
from witbox._journal.seed import Seed, attach
from witbox._journal.steps import Ending
from witbox._kernel.cancellation import off_main_thread
from witbox._kernel.kernel import Kernel, State
from witbox._kernel.operations import Listener, perform, script_work
from witbox._result import Result
from witbox._rules import Budgets, Call
from witbox._setup import Options, Setup, plan_arguments
from witbox._snapshots.reader import Reader, reading
from witbox._snapshots.state import Saved, check_destination, save, taking_turns, write_state
from witbox._snapshots.writer import Writer, drafting, writing
from witbox._streams.base import Stream, Waiter
from witbox._streams.devices import Null
from witbox._streams.edges import BytesInput
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_from_file
from witbox_registry.sandbox.roots import remember

T = TypeVar("T")
Listeners = tuple[Listener | None, Listener | None]


@off_main_thread
def record(
    kernel: Kernel,
    seed: Seed | None,
    path: Path,
    script: bytes,
    stdin: Stream,
    timeout: float | None,
    listeners: Listeners,
) -> Result:
    """Run a script, and write its journal at `path`."""
    work = script_work(kernel, script, stdin, *listeners)
    check_destination(kernel.setup, path)
    kernel.reset_instances()
    recorder = Recorder(seed.next_key(), seed.clock) if seed else Recorder(os.urandom(32), Clock())
    given = None if stdin.is_outside else stdin.data if isinstance(stdin, BytesInput) else b""
    # It is put together in a temporary database, since `path` may lie in a mount, where guests would see it.
    with writing(path), closing(sqlite3.connect("", isolation_level=None)) as database:
        write_state(Writer(database), kernel, all_mounts=True)
        file.write_opening(database, Opening.of(kernel, script, given, recorder.key, kernel.limits(timeout)))
        if kernel.setup.has_installer:
            file.note_installer(database)
        result = perform(kernel, work, timeout, partial(attach, recorder))
        file.write_ending(database, recorder.steps, _ending(recorder, result), _budgets(kernel))
        database.commit()
        with drafting(path) as draft:
            database.backup(draft)
    remember(path, kernel.setup.plan.lock_text)
    return result


def replay(path: Path, listeners: Listeners) -> Result:
    """Run a journal again. The recorded grants hold, but they reach only a copy of the files."""
    with reading(path) as reader:
        journal, saved = file.read_journal(reader), Saved(reader)
        opening, ending = journal.opening, journal.ending
        options: Options = {
            "grants": opening.grants,
            "functions": dict.fromkeys(opening.names["functions"], _absent_function),
            "links": dict.fromkeys(opening.names["objects"], _AbsentObject()),
            "secrets": dict.fromkeys(opening.names["secrets"], ""),
            "keep": opening.names["keep"],
            "limits": opening.limits,
        }
        kernel = Kernel(
            _recorded_setup(reader, saved, options),
            load,
            _start(saved, journal),
        )
    with closing(kernel), _explaining_upgrade(kernel.setup):
        remember(path, kernel.setup.plan.lock_text)
        replayer = Replayer(opening.key, Clock(), journal.steps, ending, None)
        result = _run(kernel, opening, replayer, listeners)
        if result.exit_code != ending.exit_code:
            raise Diverged(
                f"The replay differs from the recording at its end: the status is {result.exit_code}, "
                f"and was {ending.exit_code}."
            )
    return result


def resume(
    path: Path,
    options: Options,
    sandbox: Path | None,
    listeners: Listeners,
    adopt: Callable[[Setup, State], T],
) -> tuple[T, Result]:
    """Replay a suspended journal and go on, and give `adopt` the state that the run leaves.

    It runs on copies of the mounts. What it changes there once it is live then goes to the real folders.
    """
    with taking_turns(path):
        with reading(path) as reader:
            journal, saved = file.read_journal(reader), Saved(reader)
            _suspended_call(path, journal)
            setup = _recorded_setup(reader, saved, options, sandbox)
            check_destination(setup, path)
            written = _written_mounts(journal, saved, setup)
            kernel = Kernel(setup, load, _start(saved, journal))
        copies: dict[bytes, Copy] = {}

        def go_live() -> None:
            file.claim(path)
            for start, source in written.items():
                folder = kernel.files.tree.zones[start].host
                assert folder is not None
                copies[start] = Copy(source, folder, fingerprints_of(folder))

        with closing(kernel), _explaining_upgrade(setup):
            clock = Clock() if setup.seed is None else FixedClock(kernel.files.opened)
            replayer = Replayer(journal.opening.key, clock, journal.steps, journal.ending, go_live)
            result = _run(kernel, journal.opening, replayer, listeners)
            if replayer.is_replay:
                raise WitboxError(f"The run was interrupted before it had caught up. {path} is unchanged.")
            with file.amending(path) as database:
                file.write_ending(database, replayer.steps, _ending(replayer, result), _budgets(kernel))
            _write_back(kernel, copies, path)
            return adopt(setup, kernel.state()), result


def suspended_call(path: Path) -> Call:
    """Give the call at which a journal is suspended."""
    with reading(path) as reader:
        return _suspended_call(path, file.read_journal(reader))


def _suspended_call(path: Path, journal: Journal) -> Call:
    if journal.claimed:
        raise WitboxError(
            f"{path} was resumed before, and that did not finish, so its call may have been made. "
            "Check that, and start a new run."
        )
    if journal.ending.suspended is None:
        raise WitboxError(f"The run in {path} is not suspended. It can only be replayed.")
    return journal.ending.suspended


@contextmanager
def _explaining_upgrade(setup: Setup) -> Iterator[None]:
    try:
        yield
    except Diverged as error:
        if not setup.plan.stand_ins:
            raise
        raise Diverged(
            f"{error} witbox was upgraded since the recording, and this machine's store lacks the recorded "
            f"builds of {', '.join(setup.plan.stand_ins)}. Use the witbox that made the journal."
        ) from None


def _recorded_setup(reader: Reader, saved: Saved, options: Options, sandbox: Path | None = None) -> Setup:
    """A journal's steps hold only for the very builds that took them, and the same names in /usr/bin."""
    if sandbox:
        # The recorded environment stands, even if the file's [env] has changed.
        plan = replace(plan_from_file(sandbox, recorded=saved.lock_text, **plan_arguments(options)), env={})
    else:
        plan = saved.plan(options, exact=True)
    return Setup(plan, saved.as_defaults_for(options, plan), installer=file.had_installer(reader))


def _start(saved: Saved, journal: Journal) -> State:
    """Rules aren't applied to recorded calls, so the budgets start as the recording left them."""
    assert saved.state.files is not None
    single = tuple(map(os.fsencode, journal.opening.names.get("files", ())))
    files = saved.state.files._replace(stand_ins=journal.opening.mounts, single_files=single)
    return saved.state._replace(files=files, budgets=journal.budgets)


def _run(kernel: Kernel, opening: Opening, replayer: Replayer, listeners: Listeners) -> Result:
    stdin = (
        _RecordedInput() if opening.stdin is None else BytesInput(opening.stdin) if opening.stdin else Null()
    )
    return perform(
        kernel, script_work(kernel, opening.script, stdin, *listeners), None, partial(attach, replayer)
    )


def _ending(recorder: Recorder, result: Result) -> Ending:
    return Ending(
        recorder.run.stopped,
        result.limit,
        result.suspended,
        result.exit_code,
        result.denials,
        result.usage.calls,
        recorder.loose_notes(),
    )


def _budgets(kernel: Kernel) -> Budgets:
    return kernel.state().budgets or Budgets()


def _written_mounts(journal: Journal, saved: Saved, setup: Setup) -> dict[bytes, bytes]:
    """The host's folder for each mount that the run writes to directly."""
    assert saved.state.files is not None
    written = {}
    for start in (start for start, writable in journal.opening.mounts.items() if writable):
        mount = setup.mounts.get(os.fsdecode(start))
        kind = "copy" if start in saved.state.files.originals else "write"
        if mount is None or not getattr(mount, kind):
            raise WitboxError(f"The run had {os.fsdecode(start)} mounted with {kind} set. Mount it so again.")
        if mount.write:
            written[start] = os.fsencode(mount.path)
    return written


def _write_back(kernel: Kernel, copies: dict[bytes, Copy], path: Path) -> None:
    changes = [
        one for start in copies for one in Review(start, copies[start], kernel.setup.protected).changes()
    ]
    apply([change for change in changes if not change.conflict], copies.values())
    if refused := [change for change in changes if change.conflict]:
        kept = path.with_name(f"{path.name}.conflict")
        save(kernel, kept, all_mounts=True)
        raise Conflict(
            f"The run has ended, but {refused[0].path!r} was not written: {refused[0].conflict}. "
            f"The snapshot {kept} has the run's own version of each of the {len(refused)} such files."
        )


def _absent_function() -> NoReturn:
    raise Diverged("The replay differs from the recording: it tried to call a function.")


class _AbsentObject:
    """Stands for an object of the embedder's, with any member at all."""

    def __getattr__(self, name: str) -> "_AbsentObject":
        return self

    def __call__(self, *arguments: object) -> NoReturn:
        _absent_function()


class _RecordedInput(Stream):
    """An input that is known only from the steps. Once the run is live, it has ended."""

    is_outside = True

    def read(self, limit: int, waiter: Waiter) -> bytes:
        return b""
