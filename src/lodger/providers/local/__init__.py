"""The `local` provider: models that lodger fetches, and servers that it runs, by itself."""
