import os
import sys
import time

from witbox_guest import ToolError, command, tool

calls = 0


@tool
def count() -> int:
    global calls
    calls += 1
    return calls


@tool
def reverse(data: bytes) -> bytes:
    return data[::-1]


@tool
def refuse(reason: str) -> str:
    raise ToolError(reason)


@tool
def divide(by: int) -> int:
    return 100 // by


@tool
def spin() -> None:
    while True:
        pass


@tool
def nap(seconds: float) -> None:
    time.sleep(seconds)


@tool
def hoard(size: int, seconds: float = 0) -> int:
    held = b"x" * size
    time.sleep(seconds)
    return len(held)


@tool
def chatter(size: int) -> str:
    print("x" * size)
    return "done"


@tool
def load(path: str) -> str:
    try:
        with open(path) as file:
            return file.read()
    except OSError as error:
        raise ToolError(error.strerror) from None


@tool
def save(path: str, size: int) -> None:
    try:
        with open(path, "wb") as file:
            file.write(b"x" * size)
    except OSError as error:
        raise ToolError(error.strerror) from None


@tool
def hold_open(path: str, times: int) -> None:
    held = [os.open(path, os.O_RDONLY) for _ in range(times)]
    while held:
        pass


@command
def main(argv: list[str]) -> int:
    match argv[1:]:
        case ["take", size]:
            sys.stdout.buffer.write(os.read(0, int(size)))
        case ["copy"]:
            while block := sys.stdin.buffer.read(1 << 16):
                sys.stdout.buffer.write(block)
        case ["flood"]:
            while True:
                print("y")
        case ["alternate"]:
            for number in range(4):
                print(number, file=sys.stderr if number % 2 else sys.stdout, flush=True)
        case ["where"]:
            print(os.getcwd(), os.environ.get("GREETING"))
        case ["status", status]:
            return int(status)
    return 0
