"""Files that fuzzycore reads and writes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import tables as tables


def __getattr__(name: str) -> Any:
    """`tables` is imported when first used, as a saved model must load without pyarrow."""
    if name != "tables":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
