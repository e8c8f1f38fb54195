import asyncio
import concurrent.futures as futures
import contextvars
import functools
import logging.handlers
import os
import queue
import subprocess
import threading
import time
import traceback


def started(target, *args, **options):
    thread = threading.Thread(target=target, args=args, **options)
    thread.start()
    return thread


def workers_on_a_bounded_queue():
    jobs, done = queue.Queue(2), []

    class Worker(threading.Thread):
        def next_job(self):
            return jobs.get()

        def run(self):
            for job in iter(self.next_job, None):
                try:
                    done.append(job * job)
                finally:
                    jobs.task_done()

    workers = [Worker() for _ in range(3)]
    for worker in workers:
        worker.start()
    for batch in range(5):
        for job in range(10):
            jobs.put(10 * batch + job)
        jobs.join()
    for _ in workers:
        jobs.put(None)
    for worker in workers:
        worker.join()
    return sum(done), threading.active_count()


def threads_that_alternate():
    turn, said = threading.Condition(), []

    def speak(parity):
        for _ in range(3):
            with turn:
                turn.wait_for(lambda: len(said) % 2 == parity)
                said.append(parity)
                turn.notify_all()

    for thread in [started(speak, 1), started(functools.partial(speak, parity=0))]:
        thread.join()
    return said


def a_barrier_and_a_semaphore():
    barrier, slots, places = threading.Barrier(3), threading.Semaphore(1), []

    def meet():
        place = barrier.wait()
        with slots:
            time.sleep(0.001)
            places.append(place)

    for thread in [started(meet) for _ in range(3)]:
        thread.join()
    return sorted(places)


def background_loops_are_stopped():
    stop, counts = threading.Event(), [0, 0]

    def tick():
        while not stop.wait(0.001):
            counts[0] += 1

    def spin():
        while not stop.is_set():
            counts[1] += 1

    threads = [started(tick), started(spin)]
    while not all(counts):
        time.sleep(0.001)
    stop.set()
    while any(thread.is_alive() for thread in threads):
        pass
    return "stopped"


def futures_time_out():
    stop = threading.Event()

    def compute():
        while not stop.is_set():
            sum(range(10))

    with futures.ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(stop.wait), pool.submit(compute), pool.submit(abs, -1)]
        outcomes = []
        for job in jobs[:2]:
            try:
                job.result(timeout=0.02)
            except TimeoutError:
                outcomes.append("late")
        outcomes += [jobs[2].cancel(), len(futures.wait(jobs[:2], timeout=0.01).not_done)]
        stop.set()
    return outcomes, jobs[0].result()


def a_wait_that_cannot_pause_still_times_out():
    def pauses():
        yield time.sleep(0.3)

    with futures.ThreadPoolExecutor() as pool:
        return len(futures.wait([pool.submit(list, pauses())], timeout=0.01).not_done)


def many_threads_wait_where_they_cannot_pause():
    barrier = threading.Barrier(150)

    class Meeting:
        def __init__(self):
            self.place = barrier.wait()

    with futures.ThreadPoolExecutor(150) as pool:
        return sum(meeting.place for meeting in pool.map(lambda _: Meeting(), range(150)))


def results_come_as_they_finish():
    first = threading.Event()
    with futures.ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(lambda: first.wait() and "slow"), pool.submit(str, "quick")]
        return [(job.result(), first.set()) for job in futures.as_completed(jobs)]


def a_timer_fires_unless_cancelled():
    fired = []
    timers = [threading.Timer(delay, fired.append, [delay]) for delay in (0.01, 60)]
    for timer in timers:
        timer.start()
    timers[0].join()
    timers[1].cancel()
    return fired


def each_thread_has_its_own_state():
    local, variable, seen = threading.local(), contextvars.ContextVar("variable"), {}
    lock, both = threading.RLock(), threading.Barrier(2)

    def remember(number):
        local.number = number
        variable.set(number)
        both.wait()
        seen[threading.current_thread().name] = local.number, variable.get(), lock.acquire(timeout=0.001)

    with lock, lock:
        for thread in [started(remember, number, name=f"t{number}") for number in range(2)]:
            thread.join()
    return sorted(seen.items()), hasattr(local, "number"), variable.get(None)


def exceptions_keep_their_frames():
    def fail(*, items):
        time.sleep(0.001)
        return next(iter(items))

    with futures.ThreadPoolExecutor() as pool:
        error = pool.submit(lambda: fail(items=[])).exception()
    return repr(error), [(frame.name, frame.line) for frame in traceback.extract_tb(error.__traceback__)[-2:]]


def a_listener_drains_a_log():
    records, lines = queue.SimpleQueue(), logging.handlers.BufferingHandler(10)
    listener = logging.handlers.QueueListener(records, lines)
    listener.start()
    logging.handlers.QueueHandler(records).handle(logging.makeLogRecord({"msg": "logged"}))
    time.sleep(0.001)
    listener.stop()
    return [record.msg for record in lines.buffer]


def a_pipe_joins_two_threads():
    reader, writer = os.pipe()

    def write():
        with open(writer, "wb") as file:
            file.write(bytes(300_000))

    started(write)
    with open(reader, "rb") as file:
        return len(file.read())


def a_pool_runs_commands():
    with futures.ThreadPoolExecutor(3) as pool:
        return list(pool.map(lambda word: subprocess.check_output(["echo", word], text=True), "abc"))


def event_loops_and_threads_meet():
    async def double(number):
        await asyncio.sleep(0.001)
        return 2 * number

    async def main():
        stop = threading.Event()
        try:
            await asyncio.wait_for(asyncio.to_thread(stop.wait), 0.01)
        except TimeoutError:
            stop.set()
        with futures.ThreadPoolExecutor() as pool:
            return pool.submit(asyncio.run, double(1)).result(), await asyncio.to_thread(abs, -3)

    loop = asyncio.new_event_loop()
    thread = started(loop.run_forever)
    doubled = asyncio.run_coroutine_threadsafe(double(4), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
    return asyncio.run(main()), doubled


for case in [
    *(a_wait_that_cannot_pause_still_times_out, many_threads_wait_where_they_cannot_pause),
    *(workers_on_a_bounded_queue, threads_that_alternate, a_barrier_and_a_semaphore),
    *(background_loops_are_stopped, futures_time_out, results_come_as_they_finish),
    *(a_timer_fires_unless_cancelled, each_thread_has_its_own_state, exceptions_keep_their_frames),
    *(a_listener_drains_a_log, a_pipe_joins_two_threads, a_pool_runs_commands, event_loops_and_threads_meet),
]:
    print(case.__name__, case())

started(threading.Event().wait, daemon=True)
started(lambda: (threading.main_thread().join(), print("the program waits for this thread")))
