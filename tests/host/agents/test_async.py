import asyncio
import contextvars
import inspect
import threading
import time

import pytest

from witbox import AsyncSandbox, Denied, Limits, Prepared, Rule, Sandbox, Suspend, WitboxError
from witbox_registry.install import planning

pytestmark = pytest.mark.anyio

PATIENT = Limits(timeout=600)


def test_it_has_every_method_of_sandbox_with_the_same_parameters():
    for name in ["__init__", *(name for name in dir(Sandbox) if not name.startswith("_"))]:
        ours, theirs = (inspect.signature(getattr(kind, name)) for kind in (AsyncSandbox, Sandbox))
        assert list(ours.parameters) == list(theirs.parameters), name


async def test_a_persistent_sandbox_is_saved_and_unlocked_after_each_block(tmp_path):
    for expected in (f"{number}\n" for number in range(1, 9)):
        async with AsyncSandbox.persistent(tmp_path / "state.db") as box:
            assert (await box.run("echo $((++n))")).stdout == expected


async def test_state_lasts_between_awaited_calls():
    async with AsyncSandbox(functions={"double": lambda number: number * 2}) as box:
        await box.write("in.txt", "b\na\n")
        await box.run("name=Ada; sort in.txt > out.txt")
        assert (await box.run("echo $name; cat", stdin="piped")).stdout == "Ada\npiped"
        assert await box.read("out.txt") == b"a\nb\n"
        assert await box.call("double", number=21) == 42
    with pytest.raises(WitboxError, match="closed"):
        await box.run("true")


async def test_it_opens_when_awaited_or_first_used():
    awaited, used = await AsyncSandbox(), AsyncSandbox()
    async with awaited:
        assert (await awaited.run("echo one")).stdout == "one\n"
    await asyncio.gather(used.write("a", "1"), used.write("b", "2"))
    assert (await used.run("echo *")).stdout == "a b\n"
    await used.close()


async def test_a_failure_to_open_is_raised_once():
    box = AsyncSandbox(limit=1)
    with pytest.raises(WitboxError, match="no option limit"):
        await box
    await box.close()


async def test_functions_and_approvers_run_on_the_callers_loop_in_its_context():
    user, seen = contextvars.ContextVar("user"), []

    async def pay(amount: int) -> int:
        seen.append((asyncio.get_running_loop(), user.get()))
        return amount

    async def approve(call):
        return await pay(**call.arguments) < 10

    async with AsyncSandbox(
        functions={"pay": pay}, rules={"pay": Rule(approve=True)}, approve=approve
    ) as box:
        user.set("ada")
        assert (await box.run("echo 5 | xargs pay --amount")).stdout == "5\n"
        with pytest.raises(Denied):
            await box.call("pay", amount=50)
    assert seen == [(asyncio.get_running_loop(), "ada")] * 3


async def test_the_loop_runs_while_a_sandbox_opens_and_while_a_function_blocks():
    loop, opened_with = asyncio.get_running_loop(), []

    def needs_the_loop() -> str:
        return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "it ran"), loop).result(30)

    class Packages(list):
        def __iter__(self):
            opened_with.append(needs_the_loop())
            return super().__iter__()

    async with AsyncSandbox(Packages(), functions={"wait_for_loop": needs_the_loop}) as box:
        assert (await box.run("wait_for_loop")).stdout == "it ran\n"
    assert opened_with


@pytest.mark.parametrize("busy", ["while :; do :; done", "sleep 600", "yes | sort | cat", "hang"])
async def test_cancelling_stops_the_run_and_keeps_the_sandbox(busy):
    started = asyncio.Event()

    async def hang():
        await asyncio.Event().wait()

    async def begin():
        started.set()

    async with AsyncSandbox(functions={"begin": begin, "hang": hang}, limits=PATIENT) as box:
        await box.run("kept=yes")
        task = asyncio.create_task(box.run(f"kept=no; begin; {busy}; touch finished"))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (await box.run("echo $kept *", timeout=60)).stdout == "yes *\n"


async def test_cancelling_reaches_the_function_that_is_awaited():
    entered, left = asyncio.Event(), asyncio.Event()

    async def hang():
        entered.set()
        try:
            await asyncio.Event().wait()
        finally:
            left.set()

    async with AsyncSandbox(functions={"hang": hang}, limits=PATIENT) as box:
        task = asyncio.create_task(box.call("hang"))
        await entered.wait()
        task.cancel()
        await asyncio.wait_for(left.wait(), 60)
        assert isinstance((await asyncio.gather(task, return_exceptions=True))[0], asyncio.CancelledError)


async def test_output_arrives_in_order_while_the_script_runs():
    heard, first = [], asyncio.Event()

    async def on_stdout(data):
        await asyncio.sleep(0)
        heard.append(data)
        first.set()

    async def wait_until_heard():
        await first.wait()

    async with AsyncSandbox(functions={"pause": wait_until_heard}) as box:
        result = await box.run(
            "echo 1; pause; echo 2 >&2; echo 3", on_stdout=on_stdout, on_stderr=heard.append
        )
    assert b"".join(heard) == b"1\n2\n3\n"
    assert result.stdout == "1\n3\n"


async def test_a_failing_listener_stops_the_run():
    async with AsyncSandbox(limits=PATIENT) as box:
        with pytest.raises(ZeroDivisionError):
            await box.run("echo go; sleep 600", on_stdout=lambda data: 1 / 0)
        assert (await box.run("echo again", timeout=60)).stdout == "again\n"


async def test_sandboxes_wait_together_and_hold_no_thread_when_idle():
    count = 40  # More than a loop's default executor has threads.
    barrier = asyncio.Barrier(count)

    async def meet() -> int:
        return await barrier.wait()

    before = set(threading.enumerate())
    prepared = Prepared(functions={"meet": meet}, limits=Limits(timeout=60))
    boxes = [prepared.open_async() for _ in range(count)]
    results = await asyncio.gather(*(box.run("meet") for box in boxes))
    assert sorted(int(result.stdout) for result in results) == list(range(count))
    deadline = time.monotonic() + 60
    while set(threading.enumerate()) - before and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    assert set(threading.enumerate()) <= before
    await asyncio.gather(*(box.close() for box in boxes))


async def test_forks_and_snapshots_are_async_sandboxes_too(tmp_path):
    async with AsyncSandbox() as box:
        await box.run("name=Ada; echo one > file")
        await box.snapshot(tmp_path / "state.db")
        async with box.fork() as fork:
            assert (await fork.run("echo two >> file; echo $name")).stdout == "Ada\n"
        assert await box.read("file") == b"one\n"
    async with AsyncSandbox.restore(tmp_path / "state.db") as restored:
        assert (await restored.run("echo $name; cat file")).stdout == "Ada\none\n"


async def test_a_suspended_run_resumes_on_the_loop_and_replays(tmp_path):
    journal, loops = tmp_path / "run.db", []

    async def pay() -> str:
        loops.append(asyncio.get_running_loop())
        return "paid"

    async def later(call):
        raise Suspend

    options = {"functions": {"pay": pay}, "rules": {"pay": Rule(approve=True)}}
    async with AsyncSandbox(approve=later, **options) as box:
        assert (await box.run("receipt=$(pay); echo $receipt", record=journal)).suspended.target == "pay"
    box, result = await AsyncSandbox.resume(journal, approve=lambda call: True, **options)
    async with box:
        assert (await box.run("echo $receipt")).stdout == result.stdout == "paid\n"
    assert (await AsyncSandbox.replay(journal)).stdout == "paid\n"
    assert loops == [asyncio.get_running_loop()]


def test_a_prepared_description_is_not_planned_again(monkeypatch):
    prepared = Prepared(functions={"ping": lambda: "pong"}, rules={"ping": Rule(max_calls=1)})
    monkeypatch.delattr(planning, "make_plan")
    with prepared.open() as first, prepared.open(env={"USER": "ada"}) as second:
        assert first.run("touch mine; ping; ping").exit_code == 126
        assert second.run("echo * $USER; ping").stdout == "* ada\npong\n"
    with pytest.raises(WitboxError, match="grants cannot change"):
        prepared.open(grants={})


def test_a_prepared_file_gives_its_authority_to_a_snapshot(project, cli):
    (project / "sandbox.toml").write_text("[limits]\noutput = 100\n")
    assert cli("install")[0] == 0
    prepared = Prepared.from_file()
    (project / "sandbox.toml").unlink()
    with prepared.open() as box:
        box.run("name=Ada")
        box.snapshot("state.db")
    with prepared.open("state.db") as box:
        result = box.run("echo $name; seq 100")
    assert (result.stdout[:4], result.limit) == ("Ada\n", "output")


async def test_call_tool_awaits_its_listeners():
    heard = []

    async def listen(data):
        heard.append(data)

    async with AsyncSandbox() as box:
        await box.call_tool("run", {"script": "echo a"}, on_stdout=listen)
    assert heard == [b"a\n"]
