"""What an ordinary program consists of. program.hpp says the same for shoal."""

from collections.abc import Callable
from dataclasses import dataclass

from peer import Array

type Library = Array  # NumPy's names, and the additions that programs/peer.py lists


@dataclass(frozen=True)
class Input:
    """An input whose values every system computes to the same bits. They are scattered evenly over [low, high)."""

    shape: tuple[int, ...]
    dtype: str
    low: float = 0
    high: float = 1
    bits: int = 24  # there are 2^bits different values
    rising_along: int | None = None  # the values rise along this axis, and are not scattered
    on_host: bool = False  # the values are indexes, which each step takes from the host


@dataclass(frozen=True)
class Program:
    name: str
    inputs: list[Input]
    step: Callable[..., Array]  # from a library and the inputs to an array, or to a tuple of arrays
    tolerance: float | None = None  # of the relative error, where that of the result's dtype does not suit
    elementwise: bool = False
    shaped_by_values: bool = False  # so it cannot be compiled for static shapes
    # Turns the values of the first input into the array that is stored, of the same shape.
    arrange: Callable[[Library, Array], Array] | None = None
    # From the results to the real arrays that are compared in their place, if they are complex or not unique.
    checked: Callable[..., tuple[Array, ...]] | None = None


def divided(length: int, divisor: int) -> int:
    """The length of an axis that varies with the size. A stencil needs three elements."""
    return max(length // divisor, 3)
