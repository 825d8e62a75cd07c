"""Refusing, before any work is done, an output that cannot be written or would replace an input."""

import os
from collections.abc import Collection


def check_outputs(*outputs: str | None, inputs: Collection[str] = ()) -> None:
    """Of files. None stands for one that was not asked for."""
    taken = set()
    for output in (output for output in outputs if output is not None):
        check_output(output, inputs)
        if os.path.realpath(output) in taken:
            raise ValueError(f"{output} is named for two outputs")
        taken.add(os.path.realpath(output))


def check_output(output: str, inputs: Collection[str] = (), folder: bool = False) -> None:
    """Of one file, or one `folder`."""
    if not output:
        raise ValueError("the name of the output is empty")
    parent = os.path.dirname(os.path.normpath(output) if folder else output) or "."
    if not os.path.isdir(parent):
        raise ValueError(f"cannot write {output}: there is no folder {parent}")
    if os.path.isdir(output) and not folder:
        raise ValueError(f"cannot write {output}: it is a folder")
    exists, real = os.path.exists(output), os.path.realpath(output)
    in_place = exists and not os.path.isfile(output)  # a folder or a device is not replaced
    needed = [real] * exists + [os.path.dirname(real)] * (not in_place)
    if not all(os.access(path, os.W_OK) for path in needed):
        raise ValueError(f"cannot write {output}: it or its folder is read-only")
    for source in filter(os.path.exists, inputs):
        if exists and os.path.samefile(output, source):
            raise ValueError(f"{output} is also an input; choose another name for the output")
        if os.path.isdir(source) and real.startswith(os.path.join(os.path.realpath(source), "")):
            raise ValueError(
                f"{output} would become part of the input {source}; write it elsewhere"
            )
