"""Turns whatever a model says into a usable message. Pure: no I/O, no clock."""
