"""The functions of wasmtime's C API that we use, from the library that wasmtime-py ships.

We bind them here and skip wasmtime-py's own classes, which look up types anew on every call, wrap
integers silently, and keep all threads' exceptions in one global. Every pointer is a plain `int`.
"""

import ctypes
import struct
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_bool, c_char_p, c_int64, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from witbox_registry.errors import WitboxError


def _library() -> Path:
    spec = find_spec("wasmtime")
    found = spec and spec.origin and next(Path(spec.origin).parent.glob("*/_libwasmtime.*"), None)
    if not found:
        raise WitboxError("wasmtime has no library for this system. Use Linux, macOS or WSL.")
    return found


LIBRARY = _library()
_RELEASING, _HOLDING = ctypes.CDLL(str(LIBRARY)), ctypes.PyDLL(str(LIBRARY))
_P = c_void_p


def _bind(library: ctypes.CDLL, name: str, result: Any, parameters: tuple[Any, ...]) -> Callable[..., Any]:
    function = library[name]
    function.restype, function.argtypes = result, parameters
    return function


def _slow(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """Lets other threads run meanwhile."""
    return _bind(_RELEASING, name, result, parameters)


def _quick(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """Keeps the interpreter lock, since getting it back would take longer than the call."""
    return _bind(_HOLDING, name, result, parameters)


def config_setter(option: str, kind: Any) -> Callable[..., Any]:
    return _quick(f"wasmtime_config_{option}_set", None, _P, kind)


FunctionCallback = CFUNCTYPE(_P, _P, _P, _P, _P, c_size_t, _P, c_size_t)
DestructorCallback = CFUNCTYPE(_P, _P, _P, c_uint32)
EpochCallback = CFUNCTYPE(_P, _P, _P, ctypes.POINTER(c_uint64), _P)

config_new = _quick("wasm_config_new", _P)
engine_new = _quick("wasm_engine_new_with_config", _P, _P)
engine_increment_epoch = _quick("wasmtime_engine_increment_epoch", None, _P)
byte_vec_delete = _quick("wasm_byte_vec_delete", None, _P)
wat2wasm = _quick("wasmtime_wat2wasm", _P, c_char_p, c_size_t, _P)

error_new = _quick("wasmtime_error_new", _P, c_char_p)
error_message = _quick("wasmtime_error_message", None, _P, _P)
error_delete = _quick("wasmtime_error_delete", None, _P)

module_new = _slow("wasmtime_module_new", _P, _P, c_char_p, c_size_t, _P)
module_serialize = _slow("wasmtime_module_serialize", _P, _P, _P)
module_deserialize_file = _slow("wasmtime_module_deserialize_file", _P, _P, c_char_p, _P)
module_delete = _quick("wasmtime_module_delete", None, _P)
component_new = _slow("wasmtime_component_new", _P, _P, c_char_p, c_size_t, _P)
component_serialize = _slow("wasmtime_component_serialize", _P, _P, _P)
component_deserialize_file = _slow("wasmtime_component_deserialize_file", _P, _P, c_char_p, _P)
component_delete = _quick("wasmtime_component_delete", None, _P)
component_export = _quick("wasmtime_component_get_export_index", _P, _P, _P, c_char_p, c_size_t)

linker_new = _quick("wasmtime_component_linker_new", _P, _P)
linker_allow_shadowing = _quick("wasmtime_component_linker_allow_shadowing", None, _P, c_bool)
linker_add_wasi = _quick("wasmtime_component_linker_add_wasip2", _P, _P)
linker_add_http = _quick("wasmtime_component_linker_add_wasi_http", _P, _P)
linker_root = _quick("wasmtime_component_linker_root", _P, _P)
linker_instantiate = _slow("wasmtime_component_linker_instantiate", _P, _P, _P, _P, _P)
_NAMED = (_P, c_char_p, c_size_t)
scope_add_instance = _quick("wasmtime_component_linker_instance_add_instance", _P, *_NAMED, _P)
scope_add_module = _quick("wasmtime_component_linker_instance_add_module", _P, *_NAMED, _P)
scope_add_function = _quick(
    "wasmtime_component_linker_instance_add_func", _P, *_NAMED, FunctionCallback, _P, _P
)
scope_add_resource = _quick(
    "wasmtime_component_linker_instance_add_resource", _P, *_NAMED, _P, DestructorCallback, _P, _P
)
scope_delete = _quick("wasmtime_component_linker_instance_delete", None, _P)

store_new = _quick("wasmtime_store_new", _P, _P, _P, _P)
store_context = _quick("wasmtime_store_context", _P, _P)
store_limiter = _quick("wasmtime_store_limiter", None, _P, *[c_int64] * 5)
store_on_epoch = _quick("wasmtime_store_epoch_deadline_callback", None, _P, EpochCallback, _P, _P)
store_delete = _slow("wasmtime_store_delete", None, _P)
set_epoch_deadline = _quick("wasmtime_context_set_epoch_deadline", None, _P, c_uint64)
set_fuel = _quick("wasmtime_context_set_fuel", _P, _P, c_uint64)
get_fuel = _quick("wasmtime_context_get_fuel", _P, _P, _P)
set_wasi = _quick("wasmtime_context_set_wasi", _P, _P, _P)
set_wasi_http = _quick("wasmtime_context_set_wasi_http", None, _P)

wasi_new = _quick("wasi_config_new", _P)
wasi_delete = _quick("wasi_config_delete", None, _P)
wasi_set_argv = _quick("wasi_config_set_argv", c_bool, _P, c_size_t, _P)
wasi_set_env = _quick("wasi_config_set_env", c_bool, _P, c_size_t, _P, _P)
wasi_set_stdin = _quick("wasi_config_set_stdin_file", c_bool, _P, c_char_p)
wasi_set_stdout = _quick("wasi_config_set_stdout_file", c_bool, _P, c_char_p)
wasi_set_stderr = _quick("wasi_config_set_stderr_file", c_bool, _P, c_char_p)
wasi_preopen = _quick("wasi_config_preopen_dir", c_bool, _P, c_char_p, c_char_p, c_bool)

instance_function = _quick("wasmtime_component_instance_get_func", c_bool, _P, _P, _P, _P)
function_call = _slow("wasmtime_component_func_call", _P, _P, _P, _P, c_size_t, _P, c_size_t)
value_clone = _quick("wasmtime_component_val_clone", None, _P, _P)
value_delete = _quick("wasmtime_component_val_delete", None, _P)

resource_type_new = _quick("wasmtime_component_resource_type_new_host", _P, c_uint32)
resource_type_delete = _quick("wasmtime_component_resource_type_delete", None, _P)
resource_clone = _quick("wasmtime_component_resource_any_clone", _P, _P)
resource_drop = _slow("wasmtime_component_resource_any_drop", _P, _P, _P)
resource_delete = _quick("wasmtime_component_resource_any_delete", None, _P)
resource_to_proxy = _quick("wasmtime_component_resource_any_to_host", _P, _P, _P, _P)
proxy_new = _quick("wasmtime_component_resource_host_new", _P, c_bool, c_uint32, c_uint32)
proxy_number = _quick("wasmtime_component_resource_host_rep", c_uint32, _P)
proxy_to_resource = _quick("wasmtime_component_resource_host_to_any", _P, _P, _P, _P)
proxy_delete = _quick("wasmtime_component_resource_host_delete", None, _P)

core_export = _quick("wasmtime_instance_export_get", c_bool, _P, _P, c_char_p, c_size_t, _P)
memory_type_new = _quick(
    "wasmtime_memorytype_new", _P, c_uint64, c_bool, c_uint64, c_bool, c_bool, c_uint8, _P
)
memory_type_delete = _quick("wasm_memorytype_delete", None, _P)
memory_new = _quick("wasmtime_memory_new", _P, _P, _P, _P)
memory_start = _quick("wasmtime_memory_data", _P, _P, _P)
memory_size = _quick("wasmtime_memory_data_size", c_size_t, _P, _P)

VECTOR = struct.Struct("QQ")
"""A size and a pointer."""


class WasmError(Exception):
    """What wasmtime reported: a trap, or a refusal to compile or link."""


def check(error: int | None) -> None:
    if error:
        vector = ctypes.create_string_buffer(VECTOR.size)
        error_message(error, vector)
        error_delete(error)
        raise WasmError(take_bytes(vector).decode(errors="replace"))


def created(function: Callable[..., Any], *arguments: object) -> int:
    """Call a function whose last parameter receives a pointer."""
    pointer = c_void_p()
    check(function(*arguments, ctypes.byref(pointer)))
    return pointer.value or 0


def produced(function: Callable[..., Any], *arguments: object) -> bytes:
    """Call a function whose last parameter receives a vector of bytes."""
    vector = ctypes.create_string_buffer(VECTOR.size)
    check(function(*arguments, vector))
    return take_bytes(vector)


def take_bytes(vector: "ctypes.Array[ctypes.c_char]") -> bytes:
    size, start = VECTOR.unpack(vector.raw)
    data = bytes((ctypes.c_char * size).from_address(start))
    byte_vec_delete(vector)
    return data


def named(name: str) -> tuple[bytes, int]:
    encoded = name.encode()
    return encoded, len(encoded)
