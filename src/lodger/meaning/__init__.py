"""Compares texts by meaning where an embedding model is at hand, and by spelling otherwise."""
