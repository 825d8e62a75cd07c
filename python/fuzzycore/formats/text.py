"""Turning a user's bytes into text."""

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # unlimited, cp1252 is mistaken for Big5


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=100).best()
    if match is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)
