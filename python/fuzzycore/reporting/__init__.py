"""Error figures from hold-out, cross-validation and replay, and their tables, plots and pages."""
