"""A bash. Each layer imports only those before it: syntax, state, expansion, execution, builtins."""
