"""The Telegram transport: a bot that polls, so the server needs no open port."""
