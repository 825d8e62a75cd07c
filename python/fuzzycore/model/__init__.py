"""What a fuzzy system is, and how it is run."""
