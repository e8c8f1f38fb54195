"""What each kernel must do, in plain Python."""

import re
import struct
from fractions import Fraction
from itertools import groupby


def _lines(block, end):
    return block.split(end)[:-1]


def _block(lines, end):
    return b"".join(line + end for line in lines)


def count(data, byte):
    return data.count(byte)


def lines_with(block, end, literals, fold, invert):
    def holds(line):
        return any(each.lower() in line.lower() if fold else each in line for each in literals)

    return _block((line for line in _lines(block, end) if holds(line) != invert), end)


def lines_matching(block, end, table, invert):
    at_start, first, last, *rest = struct.unpack("<195Q", table)
    follows, accepting = rest[:64], rest[64:]

    def matches(line):
        active = seen = at_start
        for byte in line + end:
            reached = first
            for state in range(active.bit_length()):
                reached |= follows[state] if active >> state & 1 else 0
            active = reached & accepting[byte]
            seen |= active
        return bool(seen & last)

    return _block((line for line in _lines(block, end) if not line.isascii() or matches(line) != invert), end)


def replace(block, end, old, new, everywhere):
    return _block((line.replace(old, new, -1 if everywhere else 1) for line in _lines(block, end)), end)


def cut(block, end, delimiter, ranges, glue, only_delimited):
    def chosen(fields):
        return glue.join(field for start, stop in ranges for field in fields[start:stop])

    lines = [line for line in _lines(block, end) if delimiter in line or not only_delimited]
    return _block((chosen(line.split(delimiter)) if delimiter in line else line for line in lines), end)


def columns(lines, separator, indexes):
    rows = [line.split(separator.decode()) if separator else re.findall("[^ \t\n]+", line) for line in lines]
    return [["".join(row[index - 1 : index]) for row in rows] for index in indexes]


def uniq(block, end, before, singles, repeats, counted):
    runs = [before] if before[1] else []
    for line in _lines(block, end):
        length = runs.pop()[1] if runs and runs[-1][0] == line + end else 0
        runs.append((line + end, length + 1))
    still_open = runs.pop() if block else (b"", 0)
    wanted = [(line, length) for line, length in runs if (repeats if length > 1 else singles)]
    return b"".join(b"%7d %b" % (length, line) if counted else line for line, length in wanted), still_open


def sort(block, end, keys, separator, unique):
    lines = _lines(block, end)
    for key in reversed(keys):
        lines.sort(key=lambda line, key=key: _value(line, key, separator), reverse=key[3])
    if unique:
        equals = groupby(lines, lambda line: [_value(line, key, separator) for key in keys])
        lines = [next(group) for _, group in equals]
    return _block(lines, end)


def _value(line, key, separator):
    start, stop, numeric, _ = key
    mark = re.escape(separator)
    fields = re.finditer(b"(?:^|(?<=%b))[^%b]*" % (mark, mark) if mark else rb"[ \t\n]*[^ \t\n]*", line)
    spans = [field.span() for field in fields]

    def span(field):
        return spans[field - 1] if field <= len(spans) else (len(line), len(line))

    def place(field, offset, skips_blanks):
        at = span(field)[0]
        return (len(line) - len(line[at:].lstrip(b" \t\n")) if skips_blanks else at) + offset

    limit = place(*stop) if stop[1] else span(stop[0])[1] if stop[0] else len(line)
    text = line[place(start[0], start[1] - 1, start[2]) : limit]
    if not numeric:
        return text
    sign, whole, part = re.match(rb"[ \t\n]*(-?)([0-9]*)(?:\.([0-9]*))?", text).groups(b"")
    return Fraction(int(sign + b"0" + whole + part), 10 ** len(part))
