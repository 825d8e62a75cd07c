"""The limit on a solver's working memory."""

MEMORY_BUDGET = 1_000_000_000  # bytes


def require_room(doubles: int, what: str, instead: str) -> None:
    """Refuse a working set of so many float64 values before it is allocated."""
    if 8 * doubles > MEMORY_BUDGET:
        raise ValueError(
            f"{what} would need {8e-9 * doubles:,.1f} GB, above the memory budget of "
            f"{MEMORY_BUDGET / 1e9:g} GB; {instead}"
        )
