"""lodger: a personal AI agent for small models.

The names in `__all__` are the whole public Python API. Every submodule is internal.
"""

from lodger.core.errors import ToolError
from lodger.core.user_tool import tool

__version__ = "0.1.0"
__all__ = ["ToolError", "__version__", "tool"]
