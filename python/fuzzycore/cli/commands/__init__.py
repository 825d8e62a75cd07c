"""One module per command, each holding a click command of its own name."""
