"""How far a mean may be from the truth."""


def student_t(freedom: int) -> float:
    """The standard errors on each side of a 95% interval."""
    # The first two exactly, then a series that is within 1% from there on.
    series = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    return {1: 12.706, 2: 4.303}.get(freedom, series)
