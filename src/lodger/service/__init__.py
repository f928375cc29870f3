"""Durable turns: the queue, approvals, the outbox and what else runs in the background."""
