"""Models behind the `Model` port: the wires, and the layers that make them dependable."""
