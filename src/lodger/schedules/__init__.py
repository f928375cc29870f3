"""Reminders and jobs: reading a time from words, and keeping the plan."""
