"""What a model can call: MCP servers and a chat's folder, with the user's standing approvals."""
