"""Counts and shares, as a person should read them."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent_down(share: float) -> str:
    """Rounded down, so that 100% means all of it."""
    return f"{int(share * 100 + 1e-9)}%"  # 0.29 * 100 falls just short of 29
