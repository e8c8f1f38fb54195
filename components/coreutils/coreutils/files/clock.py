"""`date` and `sleep`."""

import os
import time
from datetime import UTC

from unixkit.attempts import reporting
from unixkit.date_input import parse_date, parse_duration
from unixkit.dates import format_time
from unixkit.errors import CommandError, UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Input, decode, stdout

_DEFAULT_FORMAT = "%a %b %e %H:%M:%S %Z %Y"
_ISO_8601 = {
    "date": "%F",
    "hours": "%FT%H%:z",
    "minutes": "%FT%R%:z",
    "seconds": "%FT%T%:z",
    "ns": "%FT%T,%N%:z",
}
_RFC_3339 = {"date": "%F", "seconds": "%F %T%:z", "ns": "%F %T.%N%:z"}
_LONGEST_NAP = 86400.0


@command()
def date(args: Arguments) -> None:
    """Usage: date [OPTION]... [+FORMAT]
    Print the time, in the zone that $TZ names: Europe/Berlin, or a POSIX rule such as CET-1CEST.

      -d, --date=STRING           this time: '2024-03-01 12:00', @1700000000, 'last friday', '3 days ago'
      -f, --file=FILE             each line of FILE, as with -d
      -r, --reference=FILE        when FILE was last modified
      -u, --utc, --uct, --universal  in UTC
      -I, --iso-8601[=PRECISION]  in ISO 8601, to the date, hours, minutes, seconds or ns
      --rfc-3339=PRECISION        in RFC 3339, to the date, seconds or ns
      -R, --rfc-email, --rfc-822, --rfc-2822  as in mail headers

    FORMAT is as for strftime, with %s for seconds since 1970, %N for nanoseconds, %:z for +hh:mm and %q for
    the quarter. After the %, - drops the padding, _ and 0 choose it, ^ capitalises, and digits are a width.
    """
    template, zone = _chosen_format(args), UTC if "-u" in args else None
    if sum(option in args for option in ("-d", "-f", "-r")) > 1:
        raise UsageError("the options to specify dates for printing are mutually exclusive")
    if (name := args.get("-f")) is not None:
        with Input(name) as source:
            for line in source.lines():
                with reporting():
                    stdout.print(format_time(template, parse_date(decode(line), zone=zone), zone))
    elif (reference := args.get("-r")) is not None:
        stdout.print(format_time(template, os.stat(reference).st_mtime_ns, zone))
    else:
        stdout.print(format_time(template, parse_date(args.get("-d", "now"), zone=zone), zone))


def _chosen_format(args: Arguments) -> str:
    formats = []
    for operand in args.expect(0, 1):
        if not operand.startswith("+"):
            raise CommandError(
                f"invalid date '{operand}': a format starts with +, and the clock can't be set"
            )
        formats.append(operand[1:])
    if "-I" in args:
        formats.append(_ISO_8601[args.choice("-I", _ISO_8601, "date")])
    if "--rfc-3339" in args:
        formats.append(_RFC_3339[args.choice("--rfc-3339", _RFC_3339, "date")])
    if "-R" in args:
        formats.append("%a, %d %b %Y %T %z")
    if len(formats) > 1:
        raise CommandError("multiple output formats specified")
    return formats[0] if formats else _DEFAULT_FORMAT


@command()
def sleep(args: Arguments) -> None:
    """Usage: sleep NUMBER[SUFFIX]...
    Wait for the sum of these times. NUMBER may have a fraction, and SUFFIX is s, m, h or d.
    """
    remaining = sum(map(parse_duration, args.expect(1)))
    while remaining > 0:
        time.sleep(min(remaining, _LONGEST_NAP))
        remaining -= _LONGEST_NAP
