"""Random arguments for each kernel, on which it must agree with plain Python. The fuzzer uses these too."""

import struct

import kernels
import plain

# The last few differ from a letter or from each other only in the bit that gives a letter its case.
PIECES = [*b"a b ab A B 0 00 1 9 10 - . , ,, @ ` [ {".split(), b" ", b"  ", b"\t", b"\n", b"\0"]
WIDE = [b"\xff", b"\xdf", "é".encode()]


def check(name, chance):
    arguments = ARGUMENTS[name](chance, chance.choice([b"\n", b"\n", b"\0"]))
    got, wanted = getattr(kernels, name)(*arguments), getattr(plain, name)(*arguments)
    assert got == wanted, f"{name}{arguments} is {got}, not {wanted}"


def text(chance, end, most):
    """From a few pieces, so that texts often share long parts."""
    pieces = chance.sample(PIECES + WIDE, chance.choice([1, 2, 4, 12]))
    return b"".join(chance.choices(pieces, k=chance.randint(0, most))).replace(end, b"")


def block(chance, end):
    stems = [text(chance, end, chance.choice([2, 8, 40])) for _ in range(chance.randint(1, 6))]
    tail = chance.choice([0, 1, 6])
    lines = [chance.choice(stems) + text(chance, end, tail) for _ in range(chance.choice([0, 1, 2, 5, 30]))]
    return b"".join(line + end for line in lines)


def literal(chance, data, end):
    """Most often one that is there."""
    start = chance.randint(0, len(data))
    found = data[start : start + chance.choice([1, 2, 3, 17, 35])].replace(end, b"") or b"ab"
    return chance.choice([found, found, found.swapcase(), found[:1] + found[::-1]])


def flags(chance, count):
    return [chance.random() < 0.5 for _ in range(count)]


def for_lines_with(chance, end):
    data = block(chance, end)
    return data, end, [literal(chance, data, end) for _ in range(chance.randint(0, 3))], *flags(chance, 2)


def for_lines_matching(chance, end):
    states = chance.choice([range(4), range(29, 35), range(60, 64)])

    def some(most):
        return sum({1 << state for state in chance.choices(states, k=chance.randint(0, most))})

    follows = [some(2) if state in states else 0 for state in range(64)]
    words = [some(1), some(2), some(1), *follows, *(some(3) for _ in range(128))]
    return block(chance, end), end, struct.pack("<195Q", *words), *flags(chance, 1)


def for_replace(chance, end):
    data = block(chance, end)
    return data, end, literal(chance, data, end), text(chance, end, 20), *flags(chance, 1)


def for_cut(chance, end):
    starts = sorted(chance.sample(range(12), chance.randint(1, 3)))
    ranges = [
        (start, chance.choice([start, start + 1, limit]))
        for start, limit in zip(starts, [*starts[1:], 2**31 - 1], strict=True)
    ]
    delimiter = chance.choice([b",", b" ", b"a", b"\xff"])
    return block(chance, end), end, delimiter, ranges, text(chance, end, 2), *flags(chance, 1)


def for_columns(chance, end):
    lines = block(chance, end).decode("latin-1").split(end.decode())
    return (
        lines,
        chance.choice([b"", b"", b",", b" ", b"\0"]),
        sorted(chance.sample(range(1, 8), chance.randint(0, 3))),
    )


def for_uniq(chance, end):
    data = block(chance, end)
    line = chance.choice([data.partition(end)[0], b"other"]) + end
    before = chance.choice([(b"", 0), (line, 1), (line, 2), (line, 9_999_999), (line, 2**63)])
    return data, end, before, *flags(chance, 3)


def for_sort(chance, end):
    def key():
        start = chance.choice([1, 1, 2, 3]), chance.choice([1, 1, 2, 9]), *flags(chance, 1)
        stop = chance.choice([(0, 0), (chance.randint(1, 4), chance.choice([0, 0, 1, 9]))])
        return start, (*stop, *flags(chance, 1)), *flags(chance, 2)

    keys = [key() for _ in range(chance.randint(0, 3))]
    return block(chance, end), end, keys, chance.choice([b"", b"", b",", b" ", b"."]), *flags(chance, 1)


ARGUMENTS = {
    "columns": for_columns,
    "count": lambda chance, end: (block(chance, end), chance.choice([end, b"a", b"\xff"])),
    "cut": for_cut,
    "lines_matching": for_lines_matching,
    "lines_with": for_lines_with,
    "replace": for_replace,
    "sort": for_sort,
    "uniq": for_uniq,
}
