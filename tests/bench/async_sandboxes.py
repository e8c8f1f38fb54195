"""100 async sandboxes that each await a one-second function, from opening the first to closing the last.

Run it as `python tests/bench/async_sandboxes.py`. It exits with 1 if they take 6 s or more.
"""

import asyncio
import sys
import time

from witbox import AsyncSandbox, Prepared

COUNT = 100
BUDGET = 6.0


async def think() -> str:
    await asyncio.sleep(1)
    return "done"


async def use(box):
    async with box:
        assert (await box.run("think")).stdout == "done\n"


async def longest_pause(work):
    """How late a timer on the loop ever is while `work` runs."""
    longest = 0
    while not work.done():
        before = time.perf_counter()
        await asyncio.sleep(0.005)
        longest = max(longest, time.perf_counter() - before - 0.005)
    await work
    return longest


async def measure(title, open_one):
    started, cpu = time.perf_counter(), time.process_time()
    pause = await longest_pause(asyncio.gather(*(use(open_one()) for _ in range(COUNT))))
    seconds = time.perf_counter() - started
    print(
        f"{COUNT} sandboxes, {title}: {seconds:.2f} s, {time.process_time() - cpu:.2f} s of CPU, "
        f"longest pause of the loop {pause * 1000:.0f} ms"
    )
    return seconds


async def main():
    prepared = Prepared(functions={"think": think})
    await use(prepared.open_async())  # This compiles the shell, if the cache lacks it.
    times = [
        await measure("prepared", prepared.open_async),
        await measure("each described anew", lambda: AsyncSandbox(functions={"think": think})),
    ]
    return 0 if max(times) < BUDGET else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
