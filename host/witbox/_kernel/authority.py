"""What a process may do: its package's grants, narrowed by those of whoever started it."""

from collections.abc import Collection
from typing import Literal

from witbox_registry.frozen import frozen
from witbox_registry.needs import EVERYTHING, Needs
from witbox_registry.sandbox.plan import Planned

Route = Literal["spawn", "calls"]


@frozen
class Authority:
    """The packages whose grants bound a process. The default is the embedding program's, with no bounds."""

    holders: tuple[Planned, ...] = ()
    """The process may use a file, a host or a secret only if each of these is granted it."""
    lineage: tuple[Planned, ...] = ()
    """The process may start or call something only if each of these is granted that."""

    @property
    def grants(self) -> list[Needs]:
        return [holder.grants for holder in self.holders]

    @property
    def is_unlimited(self) -> bool:
        """Whether it may start and call all that the script may."""
        return all(_is_unlimited(package.grants) for package in self.lineage)

    def refuser(self, route: Route, names: Collection[str]) -> Planned | None:
        """The first package that may not reach what has these names."""
        for package in self.lineage:
            granted = getattr(package.grants, route)
            if EVERYTHING not in granted and not any(name in granted for name in names):
                return package
        return None

    def of_child(self, child: Planned, route: Route) -> "Authority":
        """Narrow a child's grants by ours. Only a package with `"*"` lets a child do more than it can."""
        holders = [one for one in self.holders if EVERYTHING not in getattr(one.grants, route)]
        lineage = [one for one in self.lineage if not _is_unlimited(one.grants)]
        return Authority(tuple(dict.fromkeys([child, *holders])), tuple(dict.fromkeys([child, *lineage])))


def _is_unlimited(grants: Needs) -> bool:
    return EVERYTHING in grants.spawn and EVERYTHING in grants.calls
