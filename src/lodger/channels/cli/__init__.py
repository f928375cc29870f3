"""The `lodger` command."""
