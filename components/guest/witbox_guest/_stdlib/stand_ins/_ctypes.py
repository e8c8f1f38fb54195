"""C's data types, each kept in a Python buffer. Nothing here can follow a pointer or call a function."""

import operator
import struct
from functools import cache
from typing import Any, NoReturn, Self

_INTEGERS = "bBhHiIlLqQP"
_FORMATS = {"u": "I", "z": "P", "Z": "P", "O": "P"}


class ArgumentError(Exception):
    pass


def refuse(*_: object, **__: object) -> NoReturn:
    raise NotImplementedError("ctypes can't follow pointers or call C functions in this sandbox")


class _DataType(type):
    def __mul__(cls, length: int) -> Any:
        return _array_of(cls, length)

    __rmul__ = __mul__


class _CData(metaclass=_DataType):
    _size = 0
    _alignment = 1
    _memory: memoryview

    def __new__(cls, *_: Any, **__: Any) -> Self:
        return cls.from_buffer(bytearray(cls._size))

    def __buffer__(self, flags: int) -> memoryview:
        return self._memory[:]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_buffer_copy, (bytes(self),)

    @classmethod
    def from_buffer(cls, source: Any, offset: int = 0) -> Self:
        memory = memoryview(source).cast("B")
        if memory.readonly:
            raise TypeError("underlying buffer is not writable")
        if not 0 <= offset <= len(memory) - cls._size:
            raise ValueError(f"Buffer size too small ({len(memory)} instead of {offset + cls._size} bytes)")
        data = object.__new__(cls)
        data._memory = memory[offset : offset + cls._size]
        return data

    @classmethod
    def from_buffer_copy(cls, source: Any, offset: int = 0) -> Self:
        return cls.from_buffer(bytearray(memoryview(source).cast("B")[: offset + cls._size]), offset)

    from_address = in_dll = from_param = refuse

    def _load(self) -> Any:
        """What this is as an item of an array or a field of a structure."""
        return self

    def _store(self, value: Any) -> None:
        self._memory[:] = (value if isinstance(value, type(self)) else type(self)(*value))._memory


class _SimpleCData(_CData):
    _type_: str

    def __init_subclass__(cls) -> None:
        cls._size = cls._alignment = struct.calcsize(_FORMATS.get(cls._type_, cls._type_))

    def __init__(self, *value: Any) -> None:
        if value:
            (self.value,) = value

    def __bool__(self) -> bool:
        return any(self._memory)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value!r})"

    @property
    def value(self) -> Any:
        kind = self._type_
        (value,) = struct.unpack(_FORMATS.get(kind, kind), self._memory)
        if kind in "PzZO":
            return (value if kind == "P" else refuse()) if value else None
        return chr(value) if kind == "u" else value

    @value.setter
    def value(self, value: Any) -> None:
        kind = self._type_
        if kind in "PzZO" and not isinstance(value, int):
            value = 0 if value is None else refuse()
        if kind == "u":
            value = ord(value)
        elif kind == "c":
            value = bytes([value]) if isinstance(value, int) else bytes([ord(value)])
        if _FORMATS.get(kind, kind) in _INTEGERS:
            self._memory[:] = (operator.index(value) % (1 << 8 * self._size)).to_bytes(self._size, "little")
        else:
            struct.pack_into(kind, self._memory, 0, 1.0 * value if kind in "fd" else value)

    def _load(self) -> Any:
        return self.value

    def _store(self, value: Any) -> None:
        self.value = value.value if isinstance(value, type(self)) else value


class Array(_CData):
    _type_: type[_CData]
    _length_: int

    def __init_subclass__(cls) -> None:
        cls._size, cls._alignment = cls._type_._size * cls._length_, cls._type_._alignment

    def __init__(self, *items: Any) -> None:
        for index, item in enumerate(items):
            self[index] = item

    def __len__(self) -> int:
        return self._length_

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._item(index)._load()
        items = [self[each] for each in range(len(self))[index]]
        return {"c": b"".join, "u": "".join}.get(self._kind(), list)(items)  # type: ignore[operator]

    def __setitem__(self, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            return self._item(index)._store(value)
        for each, item in zip(range(len(self))[index], value, strict=True):
            self[each] = item
        return None

    @property
    def raw(self) -> bytes:
        return bytes(self)

    @raw.setter
    def raw(self, data: bytes) -> None:
        self[: len(data)] = data

    @property
    def value(self) -> Any:
        """The text up to the first NUL."""
        return self[:].partition(self._terminator())[0]

    @value.setter
    def value(self, text: Any) -> None:
        if len(text) > len(self):
            raise ValueError("string too long")
        self[: len(text) + 1] = (text + self._terminator())[: len(self)]

    def _kind(self) -> str:
        return str(getattr(self._type_, "_type_", ""))

    def _terminator(self) -> Any:
        if self._kind() not in ("c", "u"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute 'value'")
        return b"\0" if self._kind() == "c" else "\0"

    def _item(self, index: int) -> _CData:
        return self._type_.from_buffer(self._memory, range(len(self))[index] * self._type_._size)

    def _load(self) -> Any:
        return getattr(self, "value", self)

    def _store(self, value: Any) -> None:
        if isinstance(value, bytes | str):
            self.value = value
        else:
            super()._store(value)


@cache
def _array_of(item: type, length: int) -> Any:
    if length < 0:
        raise ValueError(f"Array length must be >= 0, not {length}")
    return _DataType(f"{item.__name__}_Array_{length}", (Array,), {"_type_": item, "_length_": length})


class CField:
    def __init__(self, name: str, kind: type[_CData], offset: int) -> None:
        self.name, self.type, self.offset, self.size = name, kind, offset, kind._size

    def __get__(self, record: _CData | None, owner: object = None) -> Any:
        return self if record is None else self.type.from_buffer(record, self.offset)._load()

    def __set__(self, record: _CData, value: Any) -> None:
        self.type.from_buffer(record, self.offset)._store(value)


class _RecordType(_DataType):
    """Lays out `_fields_`, which may also be set after the class is made."""

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        if "_fields_" in namespace:
            cls._fields_ = namespace["_fields_"]

    def __setattr__(cls, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "_fields_":
            _lay_out(cls, value)


def _lay_out(record: Any, fields: Any) -> None:
    size = record._size
    for name, kind, *bits in fields:
        alignment = min(kind._alignment, getattr(record, "_pack_", 0) or kind._alignment)
        offset = 0 if issubclass(record, Union) else size + -size % alignment
        setattr(record, name, CField(name, kind, offset))
        size = max(size, offset + kind._size)
        record._alignment = max(record._alignment, alignment)
        record._names += (name,)
        if bits:  # Libraries define such structures as they load, for other systems.
            record.from_buffer = _refuse_bit_fields
    record._size = size + -size % record._alignment


def _refuse_bit_fields(*_: object) -> NoReturn:
    raise NotImplementedError("ctypes has no bit fields in this sandbox")


class _Record(_CData, metaclass=_RecordType):
    _names: tuple[str, ...] = ()

    def __init__(self, *values: Any, **named: Any) -> None:
        if len(values) > len(self._names):
            raise TypeError("too many initializers")
        for name, value in [*zip(self._names, values, strict=False), *named.items()]:
            setattr(self, name, value)


class Structure(_Record):
    pass


class Union(_Record):
    pass


class _Pointer(_CData):
    _size = _alignment = struct.calcsize("P")
    __init__ = _load = _store = refuse


class CFuncPtr(_CData):
    _size = _alignment = struct.calcsize("P")
    __init__ = _load = _store = refuse


@cache
def POINTER(target: Any) -> Any:
    return _DataType(f"LP_{getattr(target, '__name__', target)}", (_Pointer,), {"_type_": target})


def sizeof(data: Any) -> int:
    return _checked(data)._size


def alignment(data: Any) -> int:
    return _checked(data)._alignment


def _checked(data: Any) -> _CData:
    if not isinstance(data, _CData | _DataType):
        raise TypeError("this type has no size")
    return data  # type: ignore[return-value]
