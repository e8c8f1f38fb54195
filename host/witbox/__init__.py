"""A sandbox for AI agents, made of signed WebAssembly components."""
