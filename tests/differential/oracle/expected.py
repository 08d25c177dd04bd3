"""The forms in which the oracle answers, and the units of its tolerances."""

import dataclasses
import enum
from collections.abc import Callable

import dtypes
import numpy as np

DOUBLE = np.finfo(np.float64)


class Specials(enum.Enum):
    """Which values that are not finite count as the same."""

    BY_PARTS = enum.auto()  # a NaN equals any NaN in the same part
    ANY_NAN = enum.auto()  # whichever part holds it
    ALL = enum.auto()  # the order of operations decides between NaN and infinity


@dataclasses.dataclass
class Expected:
    values: np.ndarray
    tolerance: np.ndarray | float = 0.0  # absolute, for each part of each element
    undefined: np.ndarray | bool = False  # elements that NumPy leaves to the machine, or to the order of operations
    signed_zeros: bool = True
    specials: Specials = Specials.BY_PARTS
    dtype: str | None = None  # if it is not that of the values

    def __post_init__(self):
        self.values = np.asarray(self.values)
        self.dtype = self.dtype or self.values.dtype.name

    def wrong(self, actual):
        """Which elements differ."""
        if self.undefined is True or actual.tobytes() == self.values.tobytes():
            return np.zeros(actual.shape, bool)
        right = np.all(list(map(self.part_is_right, dtypes.parts(actual), dtypes.parts(self.values))), axis=0)
        if self.specials == Specials.ANY_NAN:
            right |= np.isnan(actual) & np.isnan(self.values)
        if self.specials == Specials.ALL:
            right |= ~np.isfinite(actual) & ~np.isfinite(self.values)
        return ~(right | self.undefined)

    def part_is_right(self, actual, values):
        right = actual == values
        if values.dtype.kind == "f":
            distance = abs(actual.astype(np.float64) - values)
            right |= (np.isfinite(distance) & (distance <= self.tolerance)) | (np.isnan(actual) & np.isnan(values))
            if self.signed_zeros:
                right &= (actual != 0) | (values != 0) | (np.signbit(actual) == np.signbit(values))
        return right


@dataclasses.dataclass
class Outcome:
    """All the results of a call."""

    results: list[Expected]
    judge: Callable | None = None  # takes shoal's values of the results, and raises Mismatch
    may_refuse: bool = False  # as when rounding decides whether a matrix is singular


def judged(shape, dtype):
    """A result that has many right values."""
    return Expected(np.zeros(shape, dtypes.held_as(dtype)), undefined=True, dtype=str(dtype))


def ulp(values):
    limits = np.finfo(values.dtype)
    return np.maximum(finite_sizes(values) * limits.eps, limits.smallest_subnormal)


def finite_sizes(values):
    """Of a complex number, the size of its larger finite part."""
    sizes = [np.where(np.isfinite(part), abs(part.astype(np.longdouble)), 0) for part in dtypes.parts(values)]
    return np.maximum(*sizes) if len(sizes) == 2 else sizes[0]


def in_double(values):
    return values.astype(np.complex128 if values.dtype.kind == "c" else np.float64)


def is_inexact(values):
    return values.dtype.kind in "fc"
