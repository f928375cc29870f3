"""What lodger's own tools and skills teach guided mode."""
