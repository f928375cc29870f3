"""What each slash command does. `service/commands.py` lists them and calls them."""
