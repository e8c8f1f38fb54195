import logging
import random
import sqlite3
import subprocess
import tempfile
import time
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx
import requests

from witbox_guest import command, tool

logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s %(relativeCreated)d")
OSLO = ZoneInfo("Europe/Oslo")
UNSEEDED, SEEDED, RESEEDED = random.Random(), random.Random(5), random.Random()
RESEEDED.seed(5)
NAMES = tempfile._get_candidate_names()
next(NAMES), uuid.uuid1()


@tool
def fetch(url: str) -> list[str]:
    return [requests.get(url).text, httpx.get(url).text, urllib.request.urlopen(url).read().decode()]


@tool
def run(argv: list[str], text: str) -> str:
    done = subprocess.run(argv, input=text, text=True, capture_output=True)
    return f"{done.returncode} {done.stdout}"


@tool
def epoch() -> list[str]:
    zones = (OSLO, ZoneInfo("Asia/Tokyo"))
    return [f"{datetime.fromtimestamp(0, zone):%k:%M}" for zone in zones]


@tool
def late_imports() -> str:
    import ctypes
    import getpass
    import mmap

    with ThreadPoolExecutor() as pool:
        sizes = list(pool.map(len, [mmap.mmap(-1, 3), ctypes.create_string_buffer(4)]))
    return f"{getpass.getuser()} {sizes}"


@tool
def fail() -> None:
    raise KeyError("no such ticket")


@command
def main(argv: list[str]) -> None:
    if argv[1:] == ["local"]:
        return print(datetime.fromtimestamp(0))
    logging.info("started")
    print(
        UNSEEDED.random(), random.random(), next(NAMES), uuid.uuid4(), uuid.uuid1().clock_seq, uuid.getnode()
    )
    print(*sqlite3.connect(":memory:").execute("select random(), hex(randomblob(8))").fetchone())
    print(SEEDED.random(), RESEEDED.random())
    return print(time.process_time())
