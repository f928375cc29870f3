"""Who lives here. Each member has an `App` of their own, with its own home and store."""
