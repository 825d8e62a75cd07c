"""Time zones at the end of a time stamp, and the hour that clocks repeat in autumn."""

import datetime
import re
import zoneinfo
from functools import cache
from typing import Any

# Hours east of UTC. CST, IST and BST each name several zones, and are not among them.
_HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2,
    "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AWST": 8,
    "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_BESIDE = {"BST": ("GMT", 1), "CST": ("CDT", -6)}  # unless the column also has the other season
_STAMP_AND_ZONE = re.compile(r"(.*?\d:\d\d(?::\d\d(?:[.,:]\d+)?)?(?: ?[ap]m\b)?) *(.*)", re.I)
_OFFSET = re.compile(r"\(?(?:UTC|GMT)? ?([+-])(\d\d?):?(\d\d)?\)?(?: ?[\[(]?[A-Z][\w/+-]*[\])]?)?")


def split_zones(labels: Any) -> tuple[Any, Any]:
    """A pandas series of time stamps as those without their zones, and the zones or ""."""
    parts = labels.str.replace("−", "-").str.extract(_STAMP_AND_ZONE)
    return parts[0].fillna(labels), parts[1].fillna("")


def has_zone(stamp: str) -> bool:
    return bool((found := _STAMP_AND_ZONE.fullmatch(stamp)) and found[2])


def offsets(zones: set[str]) -> dict[str, float | None]:
    """Each zone's hours east of UTC, or None if they are unknown. UTC+01:00 is east."""

    def hours(zone: str) -> float | None:
        if found := _OFFSET.fullmatch(zone):
            return (int(found[2]) + int(found[3] or 0) / 60) * (-1 if found[1] == "-" else 1)
        partner, east = _BESIDE.get(zone, (None, None))
        return east if partner in zones else _HOURS.get(zone.strip("()").upper())

    return {zone: hours(zone) if zone else 0 for zone in zones}


def is_repeated(hour: datetime.datetime) -> bool:
    """Whether the clocks of some country show this hour twice."""
    return (hour.hour < 5 or hour.hour == 23) and any(
        zone.utcoffset(hour) > zone.utcoffset(hour.replace(fold=1)) for zone in _zones()
    )


@cache
def _zones() -> list[Any]:
    return list(map(zoneinfo.ZoneInfo, zoneinfo.available_timezones()))
