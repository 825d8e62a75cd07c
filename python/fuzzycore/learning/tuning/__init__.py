"""Tuning a system that the user has given, so that its words keep their meaning."""
