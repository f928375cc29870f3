"""The server in the background: its supervisor, and units for the system's own."""
