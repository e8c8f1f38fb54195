"""Small components that take a millisecond to make, and a quick way to publish them."""

import wasmtime

from witbox_registry.document import Entry
from witbox_registry.manifest import Manifest


def component_wat(exports=("answer",), imports=(), answer=42, result="u32"):
    """Each export is a function's name, or an interface's, such as `acme:search/query@1.0.0`.

    An interface has the one function `answer: func() -> u32`. Every exported function returns `answer`,
    plus what each imported interface's `answer` returns.
    """
    outer, wiring, core_imports, total = [], [], [], f"(i32.const {answer})"
    for number, name in enumerate(imports):
        outer.append(f'(import "{name}" (instance $in{number} (export "answer" (func (result u32)))))')
        outer.append(f'(core func $low{number} (canon lower (func $in{number} "answer")))')
        wiring.append(f'(export "f{number}" (func $low{number}))')
        core_imports.append(f'(import "host" "f{number}" (func $f{number} (result i32)))')
        total = f"(i32.add {total} (call $f{number}))"
    offered = [
        f'(instance $out{number} (export "answer" (func $answer))) (export "{name}" (instance $out{number}))'
        if ":" in name
        else f'(export "{name}" (func $answer))'
        for number, name in enumerate(exports)
    ]
    return f"""(component {" ".join(outer)}
        (core module $code {" ".join(core_imports)} (func (export "answer") (result i32) {total}))
        (core instance $core (instantiate $code (with "host" (instance {" ".join(wiring)}))))
        (func $answer (result {result}) (canon lift (core func $core "answer")))
        {" ".join(offered)})"""


def bare_component(wat=None, **shape):
    """One with no manifest, from `wat` or from the arguments of `component_wat`."""
    return bytes(wasmtime.wat2wasm(wat or component_wat(**shape)))


def make_component(
    name="acme:hello", version="1.0.0", *, wat=None, exports=("answer",), imports=(), answer=42, **manifest
):
    """Other keywords are the manifest's: `needs={"files": "read"}, dependencies={"a:b": "^1"}`."""
    table = {key.replace("_", "-"): value for key, value in manifest.items()}
    described = Manifest.read(Entry({"format": 1, "name": name, "version": version, **table}, "test"))
    return described.embed(bare_component(wat, exports=exports, imports=imports, answer=answer))


def publish(component, index=None, key=None):
    """Publish to the named index, or the namespace's own, signed by `key` or the home's default key."""
    from witbox_index import publisher
    from witbox_registry.signing.keys import signing_key

    return publisher.publish(component, key or signing_key(), index)
