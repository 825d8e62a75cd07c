"""Finding how a process responds to its inputs over time."""
