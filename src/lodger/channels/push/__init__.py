"""Web Push: notifications to a browser whose page is closed."""
