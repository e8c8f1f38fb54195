"""The MCP server behind `witbox mcp`."""
