"""Commands: the `exec` tool, and the one way that any command runs."""

from lodger.tools.shell.tool import LONGEST_COMMAND, Shell

__all__ = ["LONGEST_COMMAND", "Shell"]
