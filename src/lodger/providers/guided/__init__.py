"""Guided mode: tools for a model that has none, or can't be trusted with them."""

from lodger.providers.guided.model import GuidedModel

__all__ = ["GuidedModel"]
