"""The one mapping between types and values, behind shell flags, JSON, Python calls and JSON Schema.

Inside the host, a value always has its canonical form:

    record          dict with every field, under WIT's names
    list, tuple     list, but bytes for list<u8>
    map             Pairs, which is a list of [key, value], if it is a tool's. Otherwise a dict
    variant, enum   "case", or {"case": payload}
    flags           list of the flags that are set, in the order declared
    option          None or the item, but None or {"some": item} if the item is itself an option
    result          {"ok": payload} or {"err": payload}, with None for no payload
    the rest        bool, int, float and str
"""

from witbox._values.exports import Export, callable_exports
from witbox._values.output import binary_pointers, to_json, to_output, to_plain
from witbox._values.signature import ArgumentError, Signature

__all__ = [
    "ArgumentError",
    "Export",
    "Signature",
    "binary_pointers",
    "callable_exports",
    "to_json",
    "to_output",
    "to_plain",
]
