import os
import string
import time
from datetime import UTC, date, datetime

ZONES = [
    "UTC",
    "Asia/Tokyo",
    "America/New_York",
    "Australia/Sydney",
    "EST5EDT,M3.2.0,M11.1.0",
    "<+03>-3",
    "Nowhere",
]
# Winter, summer, and both readings of the hour that New York repeats.
MOMENTS = [0, 1614877560.25, 1625097600, 1636263000, 1636266600]


class Later(datetime):
    pass


for zone in ZONES:
    os.environ["TZ"] = zone
    time.tzset()
    print(repr(Later.fromtimestamp(0)), repr(Later(2000, 1, 1).astimezone()))
    print(zone, time.tzname, time.timezone, time.altzone, time.daylight)
    for seconds in MOMENTS:
        fields, local = time.localtime(seconds), datetime.fromtimestamp(seconds)
        print(fields, time.mktime(fields), time.ctime(seconds), time.strftime("%Z %z %s", fields))
        print(repr(local), local.timestamp(), repr(local.astimezone()), local.astimezone(UTC))
        print(date.fromtimestamp(seconds), datetime.fromtimestamp(seconds, UTC).astimezone().tzname())
    print(
        [
            time.mktime((2021, 7, 1, 12, 0, 0, 0, 0, flag))
            for flag in ((-1, 0, 1) if time.daylight else (-1, 0))
        ]
    )
    print(
        abs(datetime.now().timestamp() - time.time()) < 60,
        abs(datetime.today() - datetime.now()).seconds < 60,
    )

for fields in (time.localtime(1614877560), time.localtime(1000000000)):
    for flags in ("", "-", "_", "0", "^", "#", "6", "_6", "06", "-6"):
        letters = [
            letter
            for letter in string.ascii_letters + "%"
            if letter not in "EO" and not (flags and letter in "Fsz")
        ]
        print([time.strftime(f"%{flags}{letter}", fields) for letter in letters])
for template in ("%b %-d at %l:%M%P", "100%", "a %", "é %k ü", "%Ey %Od", "%-z %f", ""):
    print(repr(datetime(2021, 3, 4, 17, 6, tzinfo=UTC).strftime(template)))
