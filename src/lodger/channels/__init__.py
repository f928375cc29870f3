"""The ways in: terminal, HTTP and chat apps."""
