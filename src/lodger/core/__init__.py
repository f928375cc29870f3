"""Frozen data and ports. Nothing here does I/O."""
