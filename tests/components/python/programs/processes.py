import asyncio
import multiprocessing
import os
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor


def square(number):
    return number * number


def report(results, connection, total):
    results.put(connection.recv())
    with total.get_lock():
        total.value += 5
    sys.exit(3)


async def converse():
    child = await asyncio.create_subprocess_exec(
        "tr", "a", "b", stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    sleeper = await asyncio.create_subprocess_shell("exec sleep 60", stdin=subprocess.PIPE)
    sleeper.kill()
    return await child.communicate(b"aa"), child.returncode, await sleeper.wait()


def ring(number, frame):
    raise TimeoutError(signal.Signals(number).name)


def spin():
    while True:
        pass


if __name__ == "__main__":
    with multiprocessing.Pool(2) as pool:
        print(pool.map(square, range(5)), list(pool.imap(square, [7])), pool.apply_async(square, [3]).get())
    with ProcessPoolExecutor(2) as executor:
        print(list(executor.map(square, range(3), chunksize=2)))
    results, (ours, theirs) = multiprocessing.Queue(), multiprocessing.Pipe()
    total = multiprocessing.Value("i", 1)
    child = multiprocessing.Process(target=report, args=(results, theirs, total))
    sleeper = multiprocessing.Process(target=time.sleep, args=(60,))
    child.start(), sleeper.start(), ours.send("sent")
    print(results.get(), child.join(), child.exitcode, total.value)
    print(sleeper.join(0.01), sleeper.is_alive(), sleeper.terminate(), sleeper.join(), sleeper.exitcode)
    with multiprocessing.Manager() as manager:
        print(dict(manager.dict(a=1)))

    print(asyncio.run(converse()))
    with subprocess.Popen(["cat"], 0, None, subprocess.PIPE, subprocess.PIPE, start_new_session=True) as cat:
        print(select.select([cat.stdout], [], [], 0.01)[0], cat.stdin.write(b"x"))
        print(select.select([cat.stdout], [], [])[0] == [cat.stdout], os.read(cat.stdout.fileno(), 9))
        os.set_blocking(cat.stdout.fileno(), False)
        print(cat.stdout.read(1), os.get_blocking(cat.stdout.fileno()))
        os.killpg(os.getpgid(cat.pid), signal.SIGTERM)
        print(cat.wait())
    print(os.waitstatus_to_exitcode(os.system("exit 4")), subprocess.getoutput("umask"))
    print(subprocess.run("umask", shell=True, umask=0o27, capture_output=True).stdout)

    signal.signal(signal.SIGALRM, ring), signal.signal(signal.SIGUSR1, ring)
    for action in (spin, lambda: time.sleep(60), lambda: os.kill(os.getpid(), signal.SIGUSR1)):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            action()
        except TimeoutError as error:
            print(error)
    print(signal.alarm(30), signal.alarm(0), flush=True)
    os.execvp("echo", ["echo", "replaced"])
