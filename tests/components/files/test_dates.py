"""Reading and writing times, against GNU `date` and `touch`."""

import random

import pytest

from support.gnu import scripts

DATE = r"""
    date -d @1700000000; date -ud @0 -R; date -d @1.5 -Ins; date -d @99999 -I; date -d @99999 -Iminutes; \
        date -d @1 --rfc-3339=seconds; date -r a.txt
    date -d '2024-02-09 03:04:05.678' \
        '+%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %k %l %m %M %N %p %P %q %r %R %s %S %T %u \
        %U %V %w %W %x %X %y %Y %z %Z %%'
    date -d '2024-02-09 03:04:05.678' \
        '+%-d %_m %05Y %^a %#Z %10A %-10A %3N %:z %::z %:::z %-j %_5H %0e %Ey %Od %Q %'
    for d in 2024-03-01T12:30:00Z 2024-03-01T12:30+05:30 '1 March 2024' 'Mar 1, 2024 3pm' 3/1/24 \
        20240301 '2024/03/01 1:02 am' 'Fri, 01 Mar 2024 10:00:00 -0800' 'Fri Mar  1 10:00:00 EST 2024' \
        01-Mar-2024; do date -d "$d"; done
    for d in '+1 day' '1 month ago' 'next year' '-2 weeks' '3 hours 5 min ago' yesterday 'last month' \
        fortnight '+1 month -1 day'; do date -d "2024-01-31 $d"; done
    TZ=Europe/Berlin date -d @1720000000; TZ=EST5EDT date -d @1720000000; TZ=UTC-5:30 date -d @0 +%c%z; \
        date -d 'TZ="Asia/Tokyo" 2024-01-01 09:00'
    export TZ=America/New_York; date -d '2024-03-09 12:00 EST 1 day'; \
        date -d '2024-03-09 12:00 24 hours'; date -d '2024-03-10 02:30'
    printf '2020-01-01\nnonsense\n@5\n' | date -f - +%s
    date -d 2023-02-29
    date -d 25:00
    date +%F +%T
    date -I -R
    date --uct -d @0; date --rfc-822 -d @0
    date -d @0 --iso-8601=s; date -d @0 --iso=h; date -d @0 +
    date --uct -d @0; date --rfc-822 -d @0
"""

TOUCH = r"""
    touch -t 202001020304.05 n; touch -r a.txt r; touch -d @5 -a r; touch -c none; \
        touch -r a.txt -d '+1 day' s; stat -c '%n %X %Y' n r s; ls none
    touch -m -d @7 link; touch -h -d @9 link; stat -c %Y a.txt link; touch broken; ls gone
    touch missing/file
    touch -t 2020 x
    sleep 0.01 0.0001m; sleep soon
    touch -d @5 - > out; stat -c %Y out; touch /dev/stdout > out
"""


@pytest.mark.parametrize("script", scripts(DATE))
def test_date(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(TOUCH))
def test_touch(on_tree, script):
    on_tree(script)


def test_random_moments_are_written_and_read_as_gnu_does(like_gnu):
    rng = random.Random(0)
    moments = "".join(f"@{rng.randrange(0, 2_000_000_000)}\n" for _ in range(100))
    script = """
        export TZ=CET-1CEST,M3.5.0,M10.5.0/3
        date -f moments '+%c %j %U %W %G-%V %I%p %:z %Z'
        for form in -R -Iseconds '+%d %b %Y %r %z'; do date -f moments "$form" | date -f - +%s; done
    """
    like_gnu(script, {"moments": moments})


def test_weekdays_count_from_the_given_moment(like_gnu):
    words = "monday 'next friday' 'last sun' 'third tuesday' '2 monday' 'this wed'"
    like_gnu(f'touch -d 2024-03-06 now; for w in {words}; do touch -r now -d "$w" f; date -r f; done')
