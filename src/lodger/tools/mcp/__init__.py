"""Tools from MCP servers. The SDK is imported only when a server has to be reached."""
