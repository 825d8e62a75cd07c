"""Error figures and plots."""
