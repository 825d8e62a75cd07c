"""Turning a user's bytes into text."""

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # left to itself, the detector takes cp1252 for Big5


def encoding_of(data: bytes) -> str | None:
    """The first of ENCODINGS that `data` can be in."""
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    possible = (name for match in found for name in match.could_be_from_charset)
    return min(possible, key=ENCODINGS.index, default=None)


def decoded(data: bytes, encoding: str | None = None) -> str:
    if (encoding := encoding or encoding_of(data)) is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252; give its encoding")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, TypeError, UnicodeError) as error:
        raise ValueError(f"it cannot be read with the encoding {encoding!r}: {error}") from None
