"""The briefing: code gathers the day, and the model only adds an opening."""
