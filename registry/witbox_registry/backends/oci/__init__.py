"""An OCI registry as an index, in the CNCF's layout for WebAssembly. docs/oci.md describes it."""
