"""Notifications: one-way delivery to Apprise addresses."""
