"""Writing packages' source folders, and wheels for them to require."""

import zipfile
from textwrap import dedent

import wasmtime

WASI_TAG = "cp314-cp314-wasi_0_0_0_wasm32"
EXTENSION = ".cpython-314-wasm32-wasi.so"


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return folder


def write_package(parent, name, files, tables="", version="1.0.0"):
    """`tables` follows the name and the version in its witbox.toml."""
    manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n{dedent(tables)}'
    return write_files(parent / name.partition(":")[2], {"witbox.toml": manifest, **files})


def write_interface(parent, name, wit, tables="", version="1.0.0"):
    files = {"wit/main.wit": f"package {name};\n{dedent(wit)}"}
    return write_package(parent, name, files, f'kind = "interface"\n{dedent(tables)}', version)


def write_wheel(folder, name, files, version="1.0", tag="py3-none-any", requires=()):
    folder.mkdir(parents=True, exist_ok=True)
    about = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"]
    about += (f"Requires-Dist: {requirement}\n" for requirement in requires)
    records = {
        "METADATA": "".join(about),
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text if isinstance(text, bytes) else dedent(text))
        for path, text in records.items():
            wheel.writestr(f"{name}-{version}.dist-info/{path}", text)


def extension_module(name, imports="", code=""):
    """A compiled module whose `answer` is 42. `imports` and `code` are more WAT for it."""
    definition = "\\00" * 64
    wat = f"""(module (@dylink.0 (mem-info (memory 256 2)))
        (import "env" "memory" (memory 1))
        (import "env" "__memory_base" (global $base i32))
        (import "env" "PyModule_Create2" (func $create (param i32 i32) (result i32)))
        (import "env" "PyModule_AddIntConstant" (func $add (param i32 i32 i32) (result i32)))
        {imports} {code}
        (data (global.get $base) "{definition}answer\\00\\00{name}\\00")
        (func (export "PyInit_{name}") (result i32) (local $module i32)
            (i32.store offset=20 (global.get $base) (i32.add (global.get $base) (i32.const 72)))
            (local.set $module (call $create (global.get $base) (i32.const 3)))
            (drop (call $add (local.get $module) (i32.add (global.get $base) (i32.const 64)) (i32.const 42)))
            (local.get $module)))"""
    return bytes(wasmtime.wat2wasm(wat))


def take_wheels_from(folder, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
