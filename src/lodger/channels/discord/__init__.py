"""Discord, on discord.py."""

import logging

# The library logs a traceback for each reconnection. What matters reaches `lodger status`.
logging.getLogger("discord").propagate = False
