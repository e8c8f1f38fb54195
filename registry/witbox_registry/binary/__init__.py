"""Reading and cutting WebAssembly components, without compiling them."""
