"""The ways in: terminal, HTTP and Telegram."""
