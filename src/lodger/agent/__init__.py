"""The loop, its context budget, and the one path to a tool."""
