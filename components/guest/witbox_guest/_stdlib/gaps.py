"""Functions that CPython's WASI build leaves out or gets wrong, and that are easy to supply."""

import hashlib
import hmac
import time


def pbkdf2_hmac(
    hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None
) -> bytes:
    """RFC 8018's key derivation, which CPython has only through OpenSSL."""
    keyed = hmac.new(bytes(password), digestmod=hash_name)
    length = keyed.digest_size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError("the iterations and the key's length must be greater than 0")
    key = b""
    while len(key) < length:
        link, block = bytes(salt) + (len(key) // keyed.digest_size + 1).to_bytes(4), 0
        for _ in range(iterations):
            step = keyed.copy()
            step.update(link)
            link = step.digest()
            block ^= int.from_bytes(link)
        key += block.to_bytes(keyed.digest_size)
    return key[:length]


def install() -> None:
    """Call this as each run starts. WASI has no CPU clock, and libc's stand-in counts from the build."""
    started = time.monotonic_ns()
    vars(hashlib).update(pbkdf2_hmac=pbkdf2_hmac)
    vars(time).update(
        process_time_ns=lambda: time.monotonic_ns() - started,
        process_time=lambda: (time.monotonic_ns() - started) / 1e9,
    )
