"""How slow work tells an observer where it stands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """The quiet observer. The command line has one that draws bars."""

    @contextmanager
    def step(self, title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        """Mark one piece of work. Call what it yields with each amount of `total` that is done."""
        yield lambda amount: None

    def notice(self, text: str) -> None:
        """Pass on one line that the user should see."""
        import logging

        logging.getLogger("witbox").warning(text)


QUIET = Progress()
