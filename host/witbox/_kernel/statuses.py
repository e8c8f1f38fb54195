"""The exit statuses that the host gives, as opposed to those that a guest chooses."""

USAGE = 2
SUSPENDED = 75
TIMED_OUT = 124
DENIED = 126
INTERRUPTED = 128 + 2
CRASHED = 128 + 6
KILLED = 128 + 9
BROKEN_PIPE = 128 + 13
