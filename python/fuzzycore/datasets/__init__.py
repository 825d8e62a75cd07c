"""Data to try things on. All of it is generated."""

from .mackey_glass import mackey_glass
from .mill import hot_strip_mill

__all__ = ["hot_strip_mill", "mackey_glass"]
