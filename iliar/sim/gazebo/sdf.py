"""How SDF writes numbers."""

from collections.abc import Iterable


def words(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.4f}" for number in numbers)
