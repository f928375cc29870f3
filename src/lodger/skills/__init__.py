"""Skills in the Agent Skills format: parsing, the library, installing, and the bundled ones."""
