"""The base of the immutable, plain-data classes."""

from dataclasses import fields
from typing import Any, ClassVar


class Record:
    """A frozen dataclass that checks its fields in `__post_init__`.

    Copies go through the constructor, so they are checked and read-only too, and never carry
    cached kernel objects.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def _settle(self, **checked: Any) -> None:
        self.__dict__.update(checked)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))
