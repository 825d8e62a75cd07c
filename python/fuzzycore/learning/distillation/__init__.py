"""The default solver: a committee of teachers, distilled into rules."""
