"""The queue, the bus and the duties for several machines that share one PostgreSQL."""
