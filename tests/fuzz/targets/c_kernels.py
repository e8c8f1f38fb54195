"""Each kernel agrees with plain Python, and stays inside its memory. An input seeds the arguments."""

import random

import laws

SEEDS = [b"seed"]


def check(data):
    for name in laws.ARGUMENTS:
        laws.check(name, random.Random(data))
