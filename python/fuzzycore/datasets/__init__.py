"""Data to try things on. All of it is generated."""

from .mackey_glass import mackey_glass
from .mill import hot_strip_mill
from .process import continuous_process

__all__ = ["continuous_process", "hot_strip_mill", "mackey_glass"]
