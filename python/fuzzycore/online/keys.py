"""The keys and groups that a sensor knows, both bounded."""

from collections import OrderedDict
from typing import Any

import numpy as np

MOST_CLOSED = 1000


class KeyIndex:
    """The keys that are pending or lately closed, and the number of each group."""

    def __init__(self, max_pending: int, max_groups: int) -> None:
        self.max_pending, self.max_groups = max_pending, max_groups
        self.row = 0  # how many samples have had a key
        self.oldest = 0  # no pending row is earlier
        # By key, the oldest first: the row, the group and the kernels' record of the estimate.
        self.pending: OrderedDict[Any, tuple[int, str | None, bytes]] = OrderedDict()
        self.closed: OrderedDict[Any, str] = OrderedDict()  # what a measurement would now be
        self.groups: OrderedDict[str, int] = OrderedDict()  # the longest unmeasured first

    def expire(self) -> None:
        while self.pending:
            key = next(iter(self.pending))
            self.oldest = self.pending[key][0]
            if self.row - self.oldest < self.max_pending:
                return
            self.close(key, "expired")

    def close(self, key: Any, outcome: str) -> None:
        del self.pending[key]
        self.closed[key] = outcome
        self.closed.move_to_end(key)
        while len(self.closed) > min(self.max_pending, MOST_CLOSED):
            self.closed.popitem(last=False)

    def place(self, group: str) -> tuple[int, str | None]:
        """The group's number, and the group that it displaces, if any."""
        if group in self.groups:
            self.groups.move_to_end(group)
            return self.groups[group], None
        dropped, place = None, len(self.groups)
        if place >= self.max_groups:
            dropped, place = self.groups.popitem(last=False)
        self.groups[group] = place
        return place, dropped

    def key_at(self, row: int) -> Any:
        """The pending key of that row, or None."""
        earlier = (item for item in reversed(self.pending.items()) if item[1][0] <= row)
        key, (own, *_) = next(earlier, (None, (0,)))
        return key if own == row else None

    def first_row(self) -> int:
        """The earliest that may be estimated again."""
        return next(iter(self.pending.values()))[0] if self.pending else self.row + 1

    def saved(self) -> dict[str, Any]:
        """All but the kernels' records."""
        return {
            "row": self.row,
            "keys": list(self.pending),
            "rows": np.array([entry[0] for entry in self.pending.values()], np.int64),
            "pending_groups": [entry[1] for entry in self.pending.values()],
            "closed": list(self.closed),
            "expired": np.array([why == "expired" for why in self.closed.values()], bool),
            "groups": dict(self.groups),
        }

    def restore(self, saved: dict[str, Any], records: list[bytes]) -> None:
        entries = zip(saved["rows"].tolist(), saved["pending_groups"], records, strict=True)
        reasons = np.where(saved["expired"], "expired", "repeated").tolist()
        self.row, self.groups = saved["row"], OrderedDict(saved["groups"])
        self.pending = OrderedDict(zip(saved["keys"], entries, strict=True))
        self.closed = OrderedDict(zip(saved["closed"], reasons, strict=True))
        self.expire()
