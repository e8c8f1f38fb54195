"""A sandbox as a model sees it: a prompt, a set of tools, and the MCP server that offers them."""
