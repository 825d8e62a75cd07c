"""MATLAB's .fis files, type-1 and type-2."""

from .reader import read_fis
from .writer import write_fis

__all__ = ["read_fis", "write_fis"]
