"""ripgrep's JSON Lines: `begin`, `match`, `context` and `end` for each file that matches, then `summary`."""

import base64
import json
from collections import Counter
from typing import Any

from unixkit.streams import encode, stdout

from ripgrep.printers import Printer
from ripgrep.searching import Hit, Search, size_of

_COUNTS = ("searches", "searches_with_match", "bytes_searched", "bytes_printed", "matched_lines", "matches")


class JsonPrinter(Printer):
    def finish(self, nanoseconds: int) -> None:
        data = {"elapsed_total": _duration(nanoseconds), "stats": _stats(self._totals)}
        stdout.print(json.dumps({"type": "summary", "data": data}, separators=(",", ":"), sort_keys=True))

    def _show(self, search: Search) -> bool:
        path, has_begun = _data(search.label), False
        for hit in search.hits():
            if not has_begun:
                self._event("begin", path=path)
                has_begun = True
            self._event("match" if hit.is_chosen else "context", path=path, **self._describe(hit, search))
        if has_begun:
            stats = _stats(self._final_stats(search))
            stdout.print(
                self._line("end", path=path, binary_offset=search.binary_offset, stats=stats), end=""
            )
        return self._stats["matched_lines"] > 0

    def _describe(self, hit: Hit, search: Search) -> dict[str, Any]:
        end = self._pattern.line_end
        text = hit.text + ("" if hit.number + hit.text.count(end) == search.unended_line else end)
        return {
            "lines": _data(text),
            "line_number": None if self._args.last_of("-n", "-N") == "-N" else hit.number,
            "absolute_offset": hit.offset,
            "submatches": [
                {
                    "match": _data(text[start:stop]),
                    "start": size_of(text[:start]),
                    "end": size_of(text[:stop]),
                }
                for start, stop, _ in self._spans(hit)
            ],
        }

    def _event(self, kind: str, **data: object) -> None:
        self._write(self._line(kind, **data))

    def _line(self, kind: str, **data: object) -> str:
        if "-q" in self._args:
            return ""
        return json.dumps({"type": kind, "data": data}, separators=(",", ":"), ensure_ascii=False) + "\n"


def _data(text: str) -> dict[str, str]:
    try:
        text.encode()
    except UnicodeEncodeError:
        return {"bytes": base64.b64encode(encode(text)).decode()}
    return {"text": text}


def _stats(counts: Counter[str]) -> dict[str, object]:
    return {"elapsed": _duration(counts["elapsed"]), **{name: counts[name] for name in _COUNTS}}


def _duration(nanoseconds: int) -> dict[str, object]:
    seconds, rest = divmod(nanoseconds, 10**9)
    return {"secs": seconds, "nanos": rest, "human": f"{nanoseconds / 1e9:.6f}s"}
