"""The compiled kernels, in the fastest variant that this processor runs."""

import os
from importlib import import_module
from types import ModuleType


def available() -> list[str]:
    """The variants that can run here, fastest first, out of avx512, avx2 and baseline."""
    from importlib.util import find_spec

    supported = import_module("fuzzycore._cpu").supported()
    return [name for name in supported if find_spec(f"fuzzycore._{name}")]


def use(name: str) -> None:
    """Switch variant, for systems that have not run yet. FUZZYCORE_KERNELS sets it at import."""
    global active, variant
    if name not in available():
        raise ValueError(
            f"the kernels {name!r} cannot run here; choose from {', '.join(available())}"
        )
    active, variant = import_module(f"fuzzycore._{name}"), name


active: ModuleType
variant: str
use(os.environ.get("FUZZYCORE_KERNELS") or available()[0])
