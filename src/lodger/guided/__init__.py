"""How a small model takes a step. It knows no tool by name, and no word of any language."""
