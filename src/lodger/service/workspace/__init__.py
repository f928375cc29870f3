"""The workspace as its person browses and edits it. Every function blocks."""
