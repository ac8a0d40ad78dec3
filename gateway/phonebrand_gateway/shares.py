"""How far a counted share can be trusted. SciPy has this too, but takes a second to import."""

from math import sqrt

_Z = 1.96  # 95%


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    if not total:
        return 0, 1
    middle = count + _Z**2 / 2
    spread = _Z * sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(0, (middle - spread) / (total + _Z**2)), min(1, (middle + spread) / (total + _Z**2))
