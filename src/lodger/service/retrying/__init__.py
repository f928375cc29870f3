"""Answering a message again, as it was or edited. The earlier attempt is kept, and marked."""
