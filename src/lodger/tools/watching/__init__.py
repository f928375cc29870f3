"""Looks at what a watch watches, and finds what has changed since the last look."""
