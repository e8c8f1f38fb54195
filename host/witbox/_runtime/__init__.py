"""The one adapter over wasmtime. Nothing outside this package touches it."""
