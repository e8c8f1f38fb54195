"""Backslash escapes as `echo -e`, `printf` and `$'...'` read them, and quoting that a shell reads back.

Text is `str`, with surrogate escapes for the bytes that aren't UTF-8.
"""

import re

_COMMON = r"x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[abeEfnrtv\\]"

# The dialects differ in how they spell octal, in the quotes that they know, and in what `\c` does.
ECHO = re.compile(rf"\\({_COMMON}|0[0-7]{{0,3}}|c)")
PRINTF_ARGUMENT = re.compile(rf"\\({_COMMON}|0[0-7]{{0,3}}|[0-7]{{1,3}}|c)")
PRINTF_FORMAT = re.compile(rf"""\\({_COMMON}|[0-7]{{1,3}}|['"?])""")
ANSI_C = re.compile(rf"""\\(x\{{[0-9a-fA-F]*\}}?|{_COMMON}|[0-7]{{1,3}}|['"?]|c\\\\|c.)""", re.DOTALL)

_CONTROLS = dict(zip("abEfnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))
_DECODED = {**_CONTROLS, "e": "\x1b", "\\": "\\", "'": "'", '"': '"', "?": "?"}
_ENCODED = {**{char: f"\\{letter}" for letter, char in _CONTROLS.items()}, "\\": "\\\\", "'": "\\'"}
_SHELL_SPECIAL = re.compile(r"""[ \t\n'"\\|&;()<>!{}*\[?\]^$`,]|^[#~]|(?<=[=:])~""")
_DOUBLE_QUOTE_SPECIAL = re.compile(r'["\\$`]')


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def decode(text: str, dialect: re.Pattern[str]) -> tuple[str, bool]:
    r"""Replace the escapes of a dialect, and say whether a `\c` cut the text short."""
    if "\\" not in text:
        return text, False
    pieces = dialect.split(text)
    stopped = False
    for index in range(1, len(pieces), 2):
        if pieces[index] == "c":
            del pieces[index:]
            stopped = True
            break
        pieces[index] = _character(pieces[index])
    decoded = "".join(pieces)
    # Bytes that were escaped one at a time may form a character together.
    return decoded if decoded.isascii() else to_text(to_bytes(decoded)), stopped


def _character(escape: str) -> str:
    kind, digits = escape[0], escape[1:]
    if kind in _DECODED:
        return _DECODED[kind]
    if kind == "c":
        return "\x7f" if digits == "?" else chr(ord(digits[0]) & 0x1F)
    if kind in "uU":
        return to_text(_utf8(int(digits, 16)))
    byte = int(digits.strip("{}") or "0", 16) if kind == "x" else int(escape, 8)
    return to_text(bytes([byte & 0xFF]))


def _utf8(code: int) -> bytes:
    """The original UTF-8, which also covers surrogates and numbers of up to 31 bits."""
    if code <= 0x10FFFF:
        return chr(code).encode("utf-8", "surrogatepass")
    if code >> 31:
        return b""
    trailing = (code.bit_length() - 2) // 5
    lead = (0xFF80 >> trailing) & 0xFF | code >> 6 * trailing
    return bytes([lead, *(0x80 | code >> 6 * place & 0x3F for place in reversed(range(trailing)))])


def needs_ansi_c(text: str) -> bool:
    """Whether the text has characters that only `$'...'` can show."""
    return not text.isprintable() and not all(map(_is_printable, text))


def _is_printable(char: str) -> bool:
    return char.isprintable() or (char > "\x9f" and not "\ud800" <= char <= "\udfff")


def ansi_c_quote(text: str) -> str:
    def encode(char: str) -> str:
        if char in _ENCODED:
            return _ENCODED[char]
        return char if _is_printable(char) else "".join(f"\\{byte:03o}" for byte in to_bytes(char))

    return f"$'{''.join(map(encode, text))}'"


def single_quote(text: str) -> str:
    return "\\'" if text == "'" else "'" + text.replace("'", "'\\''") + "'"


def double_quote(text: str) -> str:
    """Quote as `declare -p` does."""
    if needs_ansi_c(text):
        return ansi_c_quote(text)
    return '"' + _DOUBLE_QUOTE_SPECIAL.sub(r"\\\g<0>", text) + '"'


def backslash_quote(text: str) -> str:
    """Quote as `printf %q` does."""
    if needs_ansi_c(text):
        return ansi_c_quote(text)
    return _SHELL_SPECIAL.sub(r"\\\g<0>", text) or "''"


def quote(text: str) -> str:
    """Quote as `${name@Q}` does."""
    return ansi_c_quote(text) if needs_ansi_c(text) else single_quote(text)


def is_special(text: str) -> bool:
    """Whether a shell would take the unquoted text for something else."""
    return _SHELL_SPECIAL.search(text.replace(",", "_")) is not None


def quote_if_needed(text: str) -> str:
    """Quote as `set -x` does."""
    if not text or is_special(text):
        return single_quote(text)
    return ansi_c_quote(text) if needs_ansi_c(text) else text
