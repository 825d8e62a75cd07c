"""Sensors' locks, which are all held during a fork so that the child finds each sensor whole."""

import os
import threading
import weakref
from typing import Any

_LOCKS: "weakref.WeakSet[Any]" = weakref.WeakSet()
_REGISTRY = threading.RLock()
_held: list[Any] = []


def new_lock() -> Any:
    lock = threading.RLock()
    with _REGISTRY:
        _LOCKS.add(lock)
    return lock


def _acquire_all() -> None:
    _REGISTRY.acquire()
    for lock in list(_LOCKS):
        lock.acquire()
        _held.append(lock)


def _release_all() -> None:
    while _held:
        _held.pop().release()
    _REGISTRY.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_acquire_all, after_in_parent=_release_all, after_in_child=_release_all
    )
