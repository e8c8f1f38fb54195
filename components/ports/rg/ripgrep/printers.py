"""Showing what a search finds, as lines or as a summary."""

import re
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator

from unixkit import escapes
from unixkit.options import Arguments
from unixkit.streams import encode, stdout

from ripgrep.pattern import Pattern, Span, expand
from ripgrep.searching import Hit, Search, size_of

_PATH, _NUMBER, _MATCH, _RESET = "\x1b[35m", "\x1b[32m", "\x1b[1m\x1b[31m", "\x1b[0m"
_INDENT = re.compile(r"[ \t\v\f\r]*")
_STATS = """
{matches} matches
{matched_lines} matched lines
{searches_with_match} files contained matches
{searches} files searched
{bytes_printed} bytes printed
{bytes_searched} bytes searched
{searching:.6f} seconds spent searching
{total:.6f} seconds"""


class Printer(ABC):
    def __init__(self, args: Arguments, pattern: Pattern) -> None:
        self._args, self._pattern = args, pattern
        self.counts_all = "--stats" in args or "--json" in args
        self._totals: Counter[str] = Counter()
        self._stats: Counter[str] = Counter()  # Of the file at hand.
        self._started = 0
        color = args.choice("--color", ("always", "ansi", "never", "auto"))
        self._has_color = args.last_of("--color", "-p") == "-p" or color in ("always", "ansi")

    def show(self, search: Search) -> bool:
        """Run one file's search, and say whether it counts as a success."""
        self._stats = Counter(searches=1)
        self._started = time.perf_counter_ns() if self.counts_all else 0
        succeeded = self._show(search)
        if self.counts_all:
            self._totals.update(self._final_stats(search))
        return succeeded

    def finish(self, nanoseconds: int) -> None:
        if self.counts_all:
            times = {"searching": self._totals["elapsed"] / 1e9, "total": nanoseconds / 1e9}
            stdout.print(_STATS.format_map(Counter({**self._totals, **times})))

    @abstractmethod
    def _show(self, search: Search) -> bool: ...

    def _final_stats(self, search: Search) -> Counter[str]:
        stats = self._stats
        stats["elapsed"], stats["bytes_searched"] = time.perf_counter_ns() - self._started, search.size
        stats["searches_with_match"] = int(stats["matched_lines"] > 0)
        return stats

    def _spans(self, hit: Hit) -> list[Span]:
        """The hit's matches, which are counted if it is chosen."""
        spans = list(self._pattern.spans(hit.text)) if hit.spans is None else hit.spans
        if hit.is_chosen:
            self._stats["matches"] += len(spans)
            self._stats["matched_lines"] += hit.text.count(self._pattern.line_end) + 1
        return spans

    def _write(self, text: str) -> None:
        data = encode(text)
        self._stats["bytes_printed"] += len(data)
        stdout.write(data)

    def _paint(self, text: str, color: str) -> str:
        return f"{_RESET}{color}{text}{_RESET}" if self._has_color else text

    def _name(self, search: Search, usual_end: str) -> str:
        return self._paint(search.label, _PATH) + ("\0" if "-0" in self._args else usual_end)


class SummaryPrinter(Printer):
    """A name or a count for each file."""

    def __init__(self, args: Arguments, pattern: Pattern, mode: str, *, shows_names: bool) -> None:
        super().__init__(args, pattern)
        self._mode, self._shows_names = mode, shows_names
        self._lists = mode in ("-l", "--files-without-match")
        wants_matches = mode == "--count-matches" or "-o" in args or pattern.spans_lines
        self._counts_matches = wants_matches and not self._lists and "-v" not in args

    def _show(self, search: Search) -> bool:
        total = 0
        for hit in search.hits(with_context=False):
            matches = len(self._spans(hit)) if self._counts_matches or self.counts_all else 0
            total += matches if self._counts_matches else 1
            if (self._lists or "-q" in self._args) and not self.counts_all:
                break
        if search.binary_offset is not None and search.stops_at_binary:
            return False
        succeeded = bool(total) != (self._mode == "--files-without-match")
        if "-q" not in self._args:
            if self._lists and succeeded:
                stdout.print(self._name(search, self._pattern.line_end), end="")
            elif not self._lists and (total or "--include-zero" in self._args):
                stdout.print(f"{self._name(search, ':') if self._shows_names else ''}{total}")
        return succeeded


class LinePrinter(Printer):
    def __init__(self, args: Arguments, pattern: Pattern, *, shows_names: bool) -> None:
        super().__init__(args, pattern)
        self._shows_names = shows_names
        self._has_headings = args.last_of("--heading", "-p", "--no-heading", "--vimgrep") in (
            "--heading",
            "-p",
        )
        self._has_columns = "--column" in args or "--vimgrep" in args
        numbering = args.last_of("-n", "-N")
        self._has_numbers = numbering == "-n" or (numbering is None and (self._has_columns or "-p" in args))
        self._has_offsets, self._trims = "-b" in args, "--trim" in args
        self._replacement = args.get("-r")
        self._max_columns = args.integer("-M", 0, "number of columns")
        self._needs_spans = (
            self._has_columns or self._has_color or self.counts_all or "-o" in args or "-r" in args
        )
        self._marks = {
            True: self._text("--field-match-separator", ":"),
            False: self._text("--field-context-separator", "-"),
        }
        is_separated = (
            args.last_of("--context-separator", "--no-context-separator") != "--no-context-separator"
        )
        self._separator = self._text("--context-separator", "--") + pattern.line_end if is_separated else ""
        self._has_printed = False

    def _text(self, option: str, default: str) -> str:
        return escapes.decode(self._args.get(option, default), escapes.PRINTF_FORMAT)[0]

    def _show(self, search: Search) -> bool:
        searcher, end = search.searcher, self._pattern.line_end
        separator = self._separator if (searcher.before or searcher.after) and not searcher.passes_all else ""
        is_inline = self._shows_names and not self._has_headings
        names = {kind: self._name(search, mark) if is_inline else "" for kind, mark in self._marks.items()}
        found, next_number = False, 0
        for hit in search.hits():
            found |= hit.is_chosen
            if search.binary_offset is not None:
                if found:
                    break
                continue
            if not next_number:
                self._begin_file(search, separator)
            elif hit.number != next_number:
                self._write(separator)
            next_number = hit.number + hit.text.count(end) + 1
            self._write("".join(self._lines(hit, names[hit.is_chosen])))
        if found and search.binary_offset is not None:
            name = f"{self._paint(search.label, _PATH)}: " if self._shows_names else ""
            stopped = "WARNING: stopped searching binary file after match"
            news = stopped if search.stops_at_binary else "binary file matches"
            self._write(f'{name}{news} (found "\\0" byte around offset {search.binary_offset})\n')
        return found

    def _begin_file(self, search: Search, separator: str) -> None:
        if self._has_printed:
            self._write(self._pattern.line_end if self._has_headings else separator)
        if self._has_headings and self._shows_names:
            self._write(self._name(search, self._pattern.line_end))
        self._has_printed = True

    def _lines(self, hit: Hit, name: str) -> Iterator[str]:
        text, spans, end = hit.text, self._spans(hit) if self._needs_spans else [], self._pattern.line_end
        if spans and self._replacement is not None:
            text, spans = _replaced(text, spans, self._replacement, end)
        # Each piece is a part of the text to print, and the matches in it.
        if spans and "-o" in self._args:
            pieces = [(span.start, span.end, [span]) for span in spans]
        elif spans and "--vimgrep" in self._args:
            ended = text + end
            pieces = [(ended.rfind(end, 0, s.start) + 1, ended.find(end, s.start), [s]) for s in spans]
        else:
            pieces = [(0, len(text), spans)]
        for start, stop, within in pieces:
            column = (
                size_of(text[text.rfind(end, 0, within[0].start) + 1 : within[0].start]) + 1 if within else 0
            )
            number, shown = hit.number + text.count(end, 0, start), text[start:stop]
            for line in (shown.removesuffix(end) if "-o" in self._args else shown).split(end):
                offset = hit.offset + size_of(text[:start]) if self._has_offsets else 0
                fields = self._fields(number, column, offset, self._marks[hit.is_chosen])
                yield f"{name}{fields}{self._body(line, start, within, hit.is_chosen)}{end}"
                number, start = number + 1, start + len(line) + 1

    def _fields(self, number: int, column: int, offset: int, mark: str) -> str:
        fields = self._paint(str(number), _NUMBER) + mark if self._has_numbers else ""
        if self._has_columns and column:
            fields += self._paint(str(column), "") + mark
        return fields + self._paint(str(offset), "") + mark if self._has_offsets else fields

    def _body(self, line: str, start: int, spans: list[Span], is_chosen: bool) -> str:
        """`start` is where the line begins in the text that the spans count from."""
        if self._trims and (indent := _INDENT.match(line)):
            line, start = line[indent.end() :], start + indent.end()
        note = ""
        if self._max_columns and size_of(line) + ("-o" not in self._args) > self._max_columns:
            if "--max-columns-preview" not in self._args:
                if spans and "-o" not in self._args:
                    return f"[Omitted long line with {len(spans)} matches]"
                return f"[Omitted long {'matching' if is_chosen else 'context'} line]"
            unseen = sum(self._max_columns <= span.start - start < len(line) for span in spans)
            more = f"{unseen} more match{'' if unseen == 1 else 'es'}"
            line, note = line[: self._max_columns], f" [... {more if spans else 'omitted end of long line'}]"
        for span in reversed(spans) if self._has_color else ():
            first, stop = max(span.start - start, 0), min(span.end - start, len(line))
            if first < stop:
                line = line[:first] + self._paint(line[first:stop], _MATCH) + line[stop:]
        return line + note


def _replaced(text: str, spans: list[Span], template: str, end: str) -> tuple[str, list[Span]]:
    """The text with its matches replaced, and where the replacements are."""
    result, copied, moved = "", 0, []
    for span in spans:
        result += text[copied : span.start]
        new = expand(template, span.match)
        moved.append(Span(len(result), len(result) + len(new), span.match))
        result, copied = result + new, span.end
    return (result.removesuffix(end) if copied > len(text) else result + text[copied:]), moved
