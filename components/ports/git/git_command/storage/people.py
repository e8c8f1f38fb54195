"""Who did something, and when."""

import os
import re
import time
from typing import NamedTuple, Self

from git_command import dates
from git_command.errors import Failure
from git_command.storage.config import Config

_LINE = re.compile(r"([^<]*?) *<([^>]*)>(?:.*> *| *)(\d+)? *([-+]\d{4,})?")
_UNKNOWN = """{role} identity unknown

*** Please tell me who you are.

Run

  git config --global user.email "you@example.com"
  git config --global user.name "Your Name"

to set your account's default identity.
Omit --global to set the identity only in this repository.

fatal: unable to auto-detect email address"""


class Person(NamedTuple):
    name: str
    email: str
    time: int
    zone: str

    @classmethod
    def parse(cls, line: str) -> Self:
        if not (match := _LINE.match(line)):
            return cls("", "", 0, "+0000")
        return cls(match[1], match[2], int(match[3] or 0), match[4] or "+0000")

    @property
    def address(self) -> str:
        return f"{self.name} <{self.email}>"

    def date(self, style: str) -> str:
        return dates.show(self.time, self.zone, style)

    def dated(self, text: str) -> Self:
        seconds, zone = dates.parse(text)
        return self._replace(time=seconds, zone=zone)

    def __str__(self) -> str:
        return f"{self.address} {self.time} {self.zone}"


def current(config: Config, role: str, *, required: bool = True) -> Person:
    """The `author` or the `committer` of what is done now. Logs and stashes don't require a name."""

    def look_up(part: str) -> str:
        found = os.environ.get(f"GIT_{role}_{part}".upper()) or config.get(f"{role}.{part}")
        return re.sub(r"[<>\n]", "", found or config.get(f"user.{part}")).strip(" \t.,:;\"\\'")

    name, email, now = look_up("name"), look_up("email") or os.environ.get("EMAIL", ""), int(time.time())
    if required and not email:
        raise Failure(_UNKNOWN.format(role=role.title()), 128)
    user = os.environ.get("USER") or "user"
    person = Person(name or user, email or f"{user}@localhost", now, dates.local_zone(now))
    date = os.environ.get(f"GIT_{role.upper()}_DATE")
    return person.dated(date) if date else person
