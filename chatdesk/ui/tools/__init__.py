"""Setting up MCP servers, and choosing the tools of a chat."""
