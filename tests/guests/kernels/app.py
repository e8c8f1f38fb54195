import random

import laws

from witbox_guest import command


@command
def main(argv: list[str]) -> int:
    """Try the kernel that is named on this many seeds."""
    for seed in range(int(argv[2])):
        laws.check(argv[1], random.Random(seed))
    return 0
