"""What `hashlib` has only through OpenSSL."""

from types import ModuleType

from witbox_guest._stdlib.hooks import supply


def pbkdf2_hmac(
    hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None
) -> bytes:
    """RFC 8018's key derivation."""
    import hmac  # It imports hashlib.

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


def adapt_hashlib(hashlib: ModuleType) -> None:
    supply(hashlib, pbkdf2_hmac=pbkdf2_hmac)
