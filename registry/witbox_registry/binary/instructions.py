"""Stepping quickly over a core function's instructions."""

import re

from witbox_registry.binary.reader import Reader

_NUMBER = rb"[\x80-\xff]*+[\x00-\x7f]"
_PLAIN = re.compile(
    rb"""(?sx)(?:
        [\x0c\x0d\x10\x12\x20-\x26\x3f-\x42\xd2] N        # branches, calls, variables and integers
      | [\x00\x01\x05\x0f\x1a\x1b\x45-\xc4\xd1]           # no operand
      | [\x11\x13\x28-\x3e] N N                           # indirect calls, loads and stores
      | \x43.{4} | \x44.{8}                               # floats
      | (?: \xd0 | \x1c\x01 ) [^\x69]                     # ref.null and select, of any type but exnref
      | \xfc (?: [\x00-\x07] | [\x09\x0b\x0d\x0f-\x11] N | [\x08\x0a\x0c\x0e] N N )    # bulk memory
      | \xfd (?: [\x00-\x0b\x5c\x5d] N N | [\x0c\x0d].{16} | [\x15-\x22]. | [\x54-\x5b] N N . | N )    # SIMD
    )*+""".replace(b" N", b" " + _NUMBER)
)


def plain_instructions(body: Reader) -> bytes:
    """Read up to the next instruction that opens or closes a block, is a br_table, or is about exceptions."""
    run = _PLAIN.match(body.data, body.position, body.end)
    assert run  # It can match nothing.
    body.position = run.end()
    return run[0]
