"""Placing rules and fitting their parameters."""
