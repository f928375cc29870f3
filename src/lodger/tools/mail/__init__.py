"""The `mail` tool."""
