"""Records what each turn changes, and takes it back."""
