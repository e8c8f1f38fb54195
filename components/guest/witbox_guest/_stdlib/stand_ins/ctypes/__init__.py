"""`ctypes`' numbers, arrays and structures. Libraries, pointers and functions raise when they are used."""

from _ctypes import (  # noqa: F401
    POINTER,
    ArgumentError,
    Array,
    CFuncPtr,
    Structure,
    Union,
    _Pointer,
    _SimpleCData,
    alignment,
    sizeof,
)
from _ctypes import refuse as _refuse  # type: ignore[attr-defined]
from typing import Any, NoReturn

RTLD_LOCAL = DEFAULT_MODE = 0
RTLD_GLOBAL = 0x100


def _simple(name: str, code: str) -> Any:
    return type(name, (_SimpleCData,), {"_type_": code, "__module__": __name__})


c_bool, c_char, c_wchar = _simple("c_bool", "?"), _simple("c_char", "c"), _simple("c_wchar", "u")
c_byte = c_int8 = _simple("c_byte", "b")
c_ubyte = c_uint8 = _simple("c_ubyte", "B")
c_short = c_int16 = _simple("c_short", "h")
c_ushort = c_uint16 = _simple("c_ushort", "H")
c_int = c_int32 = _simple("c_int", "i")
c_uint = c_uint32 = _simple("c_uint", "I")
c_long = c_ssize_t = _simple("c_long", "l")
c_ulong = c_size_t = _simple("c_ulong", "L")
c_longlong = c_int64 = c_time_t = _simple("c_longlong", "q")
c_ulonglong = c_uint64 = _simple("c_ulonglong", "Q")
c_float = _simple("c_float", "f")
c_double = c_longdouble = _simple("c_double", "d")
c_void_p = c_voidp = _simple("c_void_p", "P")
c_char_p, c_wchar_p = _simple("c_char_p", "z"), _simple("c_wchar_p", "Z")
py_object = _simple("py_object", "O")

LittleEndianStructure, LittleEndianUnion, _CFuncPtr = Structure, Union, CFuncPtr
addressof = byref = cast = get_errno = memmove = memset = pointer = resize = set_errno = _refuse
string_at = wstring_at = _refuse


def ARRAY(item: Any, length: int) -> Any:
    return item * length


def CFUNCTYPE(result: Any, *parameters: Any, **_: bool) -> Any:
    return type("CFunctionType", (CFuncPtr,), {"_restype_": result, "_argtypes_": parameters})


PYFUNCTYPE = CFUNCTYPE


def create_string_buffer(init: bytes | int, size: int | None = None) -> Any:
    return _buffer(c_char, init, size)


def create_unicode_buffer(init: str | int, size: int | None = None) -> Any:
    return _buffer(c_wchar, init, size)


def _buffer(character: Any, init: bytes | str | int, size: int | None) -> Any:
    if isinstance(init, int):
        return (character * init)()
    buffer = (character * (len(init) + 1 if size is None else size))()
    buffer.value = init
    return buffer


class CDLL:
    def __init__(self, name: object, *_: object, **__: object) -> None:
        raise OSError(f"{name}: this sandbox cannot load shared libraries")


class LibraryLoader:
    def __init__(self, kind: type) -> None:
        self.LoadLibrary = kind

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{name}: this sandbox cannot load shared libraries")


PyDLL = CDLL
cdll = pydll = pythonapi = LibraryLoader(CDLL)
