"""The `search_files` tool, and the index of the files behind it."""
