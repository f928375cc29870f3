"""The `local` provider: an Ollama that lodger installs, runs and stocks by itself."""

from lodger.providers.local.runtime import Runtime


def stop_runtime() -> bool:
    """End the managed server. False if it was not running."""
    return Runtime().stop()
