"""Markdown that loses no text, for the terminal and Telegram."""
