"""An estimator's constructor, written from one list of its hyperparameters."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False)
def hyperparameters(cls: type[T]) -> type[T]:
    """Give a class the `__init__` that scikit-learn asks for, which only stores its arguments.

    They are the annotated attributes of the class itself, as in a dataclass. It does not become
    one, since Dask would then take two fits with the same hyperparameters for the same object.
    """
    dataclass(eq=False, repr=False, match_args=False)(cls)
    for marker in ("__dataclass_fields__", "__dataclass_params__"):
        delattr(cls, marker)
    return cls
