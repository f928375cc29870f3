"""The tools, one module a family. Each declares its effects before it acts."""
