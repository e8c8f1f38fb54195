"""Renews, in each process, the state that modules set up while the build imported them.

A generator that the program seeded itself keeps its sequence. One that took its seed from the system gets
a new one.
"""

import gc
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from witbox_guest import _runtime
from witbox_guest._stdlib.hooks import adapt

_unseeded: dict[int, Any] = {}
_drawn: set[int] = set()
"""What `SystemRandom` has handed out, which is where numpy gets its seeds."""
_undo: list[Callable[[], None]] = []
_is_building = True


def _watch_random(random: ModuleType) -> None:
    if not _is_building:
        return
    seed, set_state, get_bits = random.Random.seed, random.Random.setstate, random.SystemRandom.getrandbits

    def watched_seed(generator: Any, a: object = None, version: int = 2) -> None:
        seed(generator, a, version)
        _unseeded.pop(id(generator), None)
        if a is None and _is_building:
            _unseeded[id(generator)] = generator

    def watched_set_state(generator: Any, state: object) -> None:
        set_state(generator, state)
        _unseeded.pop(id(generator), None)

    def watched_get_bits(generator: Any, k: int) -> int:
        bits: int = get_bits(generator, k)
        if _is_building:
            _drawn.add(bits)
        return bits

    _replace(random.Random, "seed", watched_seed)
    _replace(random.Random, "setstate", watched_set_state)
    _replace(random.SystemRandom, "getrandbits", watched_get_bits)
    _replace(random, "seed", random._inst.seed)
    _replace(random, "setstate", random._inst.setstate)
    _unseeded[id(random._inst)] = random._inst


def _replace(owner: object, name: str, value: object) -> None:
    _undo.append(partial(setattr, owner, name, getattr(owner, name)))
    setattr(owner, name, value)


def _plan_renewal() -> None:
    global _is_building
    _is_building = False
    for undo in _undo:
        undo()
    _runtime.on_start += (partial(_reseed, generator) for generator in _unseeded.values())
    if numpy := sys.modules.get("numpy.random"):
        for found in gc.get_objects():
            if issubclass(type(found), numpy.BitGenerator) and _was_drawn(found.seed_seq):
                _runtime.on_start.append(found.__init__)
    if uuid := sys.modules.get("uuid"):
        vars(uuid).update(_node=None, _last_timestamp=None, _last_timestamp_v6=None, _last_timestamp_v7=None)
    if logging := sys.modules.get("logging"):
        _runtime.on_start.append(lambda: vars(logging).update(_startTime=time.time_ns()))


def _reseed(generator: Any) -> None:
    generator.seed(int.from_bytes(os.urandom(16)))


def _was_drawn(seed_sequence: object) -> bool:
    entropy = getattr(seed_sequence, "entropy", None)
    return isinstance(entropy, int) and entropy in _drawn


adapt("random", _watch_random)
_runtime.before_snapshot.append(_plan_renewal)
