"""A model as one C99 source file and its header."""

from .writer import export_c

__all__ = ["export_c"]
