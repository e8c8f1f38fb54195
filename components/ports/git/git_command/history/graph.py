"""The lines that `log --graph` draws to the left of the commits."""

from collections import deque


class Graph:
    """Each commit brings a few rows: any that make room, its own, and those that branch and join after it.

    A column waits for a commit, and is two characters wide. `_targets` says, for each character of a row,
    which of the next columns the line there is heading for, or -1.
    """

    def __init__(self) -> None:
        self._columns: list[str] = []
        self._next: list[str] = []
        self._targets: list[int] = []
        self._joined: list[int] = []  # The targets in the last row, if it joined lines.
        self._merged_at: int | None = None  # The column of the merge in the last row, if it had one.
        self._width = self._added = 0
        self._before: list[str] = []
        self._with_gap = ("", "")
        self._rows: deque[str] = deque()

    def add(self, commit: str, parents: list[str], mark: str) -> None:
        self._columns, self._next = self._next, []
        columns = self._columns if commit in self._columns else [*self._columns, commit]
        at, was_widened = columns.index(commit), self._added > 0
        leans_right = self._lay_out(columns, at, parents)
        dashes = len(parents) + leans_right - 3 if len(parents) > 2 else 0
        self._before = self._make_room(at, 2 * dashes) if at < len(self._columns) - 1 else []
        if self._before:
            self._merged_at, self._joined = None, []
        own = mark + ("-" * (2 * dashes - 1) + "." if dashes else "")
        cells = [own if i == at else self._beside(i, at, was_widened) for i in range(len(columns))]
        rows = [" ".join(cells) + " "]
        self._merged_at, self._joined = None, []
        # After a blank row, no line arrives at a slant.
        upright = [own if i == at else self._beside(i, at, was_widened) for i in range(len(columns))]
        blank = [
            "|" + (" " * (2 * len(parents) - 4) if i == at and len(parents) > 2 else " ")
            for i in range(len(self._columns))
        ]
        self._with_gap = "".join(blank), " ".join(upright) + " "
        if len(parents) > 1:
            rows.append(self._branch(columns, at, parents, leans_right))
            self._merged_at = at
        while any(target not in (-1, i // 2) for i, target in enumerate(self._targets)):
            rows.append(self._join())
            self._merged_at = None
        self._rows = deque(rows)

    def gap(self) -> str:
        """The row for the blank line before the commit."""
        if self._before:
            return self._before.pop(0).ljust(self._width)
        blank, self._rows[0] = self._with_gap
        return blank.ljust(self._width)

    def opening(self) -> str:
        """The rows up to the commit's own, which is left without its line feed."""
        return "".join(f"{row.ljust(self._width)}\n" for row in self._before) + self.row()

    def row(self) -> str:
        return (self._rows.popleft() if self._rows else "| " * len(self._next)).ljust(self._width)

    def remainder(self) -> list[str]:
        return [self.row() for _ in range(len(self._rows))]

    def _lay_out(self, columns: list[str], at: int, parents: list[str]) -> bool:
        """Choose the next columns, and say whether a merge's lines all go down and to the right."""
        targets = [-1] * 2 * (len(columns) + len(parents))
        width, self._added, leans_right = 0, 0, True
        for i, column in enumerate(columns):
            width += 2 * (i == at and not parents)
            for number, commit in enumerate(parents if i == at else [column]):
                if commit not in self._next:
                    self._next.append(commit)
                target = self._next.index(commit)
                if i == at and number == 0 and len(parents) > 1:
                    leans_right = at <= target
                    self._added = len(parents) + leans_right - 2
                    targets[width if leans_right else width - max(2 * (at - target) - 3, 1)] = target
                    width += 2 * leans_right
                elif self._added > 0 and target == targets[width - 2]:
                    self._added = -1
                else:
                    targets[width] = target
                    width += 2
        while len(targets) > 1 and targets[-1] < 0:
            targets.pop()
        self._targets, self._width = targets, width
        return leans_right

    def _make_room(self, at: int, count: int) -> list[str]:
        """The rows that push the columns to the right of a merge of three or more."""

        def cell(i: int, row: int) -> str:
            if i <= at:
                return "|" + " " * row * (i == at)
            return "\\" if row or (self._merged_at is not None and self._merged_at < i) else "|"

        return [" ".join(cell(i, row) for i in range(len(self._columns))) + " " for row in range(count)]

    def _beside(self, i: int, at: int, was_widened: bool) -> str:
        """What a column shows in the row of another's commit."""
        if i > at and self._added > 0:
            slants = was_widened and self._merged_at is not None and self._merged_at < i
            return "\\" if self._added > 1 or slants else "|"
        came_left = self._joined[2 * i + 1 : 2 * i + 2] == [i]
        return "/" if came_left and next(iter(self._targets[2 * i :]), -1) < i else "|"

    def _branch(self, columns: list[str], at: int, parents: list[str], leans_right: bool) -> str:
        row = ""
        for i in range(at):
            is_last = not leans_right and i == at - 1
            row += "|" + ("" if is_last else "_" if parents[0] in columns[:i] else " ")
        strokes = ["/", "|", *["\\ "] * len(parents)][leans_right:][: len(parents)]
        row += "".join(strokes) if self._added > 0 else "".join(strokes).rstrip() + " " * (self._added == 0)
        return row + ("\\ " if self._added > 0 else "| ") * (len(columns) - at - 1)

    def _join(self) -> str:
        """Move each line one step to the left. One of them may cross others in a single long stroke."""
        targets = [-1] * len(self._targets)
        long_end = long_target = -1
        for i, target in enumerate(self._targets):
            if target * 2 == i:
                targets[i] = target
            elif target >= 0 and targets[i - 1] != target:
                place = i - 1 if targets[i - 1] < 0 else i - 2
                targets[place] = target
                if long_end < 0:
                    long_end, long_target = place + 1, target
                    for between in range(target * 2 + 3, i - 2, 2):
                        targets[between] = target
        self._joined = list(targets)
        self._targets = targets = targets[:-1] if targets[-1] < 0 else targets
        row = ""
        for i, target in enumerate(targets):
            if target < 0 or target * 2 == i:
                row += " " if target < 0 else "|"
            elif target == long_target and i != long_end - 1:
                targets[i] = target if i == target * 2 + 3 else -1
                row += "_"
            else:
                targets[i] = -1 if "_" in row and i < long_end else target
                row += "/"
        return row
