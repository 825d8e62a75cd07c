"""Turning a user's bytes into text."""

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # left to itself, the detector takes cp1252 for Big5


def encoding_of(data: bytes) -> str | None:
    """The first of ENCODINGS that `data` can be in."""
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    possible = (name for match in found for name in match.could_be_from_charset)
    return min(possible, key=ENCODINGS.index, default=None)
