"""The chat channel: all that Telegram, Discord, Matrix and any other transport share."""
