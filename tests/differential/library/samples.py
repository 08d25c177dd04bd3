"""The inputs of the library's programs.

The algorithms that work across chunks take over where a line is longer than any chunk and than 4,096 elements. So a
case is either short, and has many odd shapes and wrong arguments, or it has such a long line in small chunks.
"""

import math

import dtypes
import numpy as np
from programs.builder import Builder

# The first that is long, primes, twice a prime, a prime's square, and lengths with many factors.
LONG_LENGTHS = (4097, 4099, 5003, 8191, 10_007, 20_011, 8198, 10_006, 5041, 10_201, 5000, 6561, 8192, 16_384, 30_030)


class Samples(Builder):
    def __init__(self, seed, case):
        super().__init__(seed, case)
        self.is_long = self.chance(0.4)
        self.max_size = 40_000

    def errs(self):
        """Whether to make an argument wrong."""
        return self.chance(0.02)

    def short_length(self):
        return self.weighted({0: 5, 1: 10, self.between(2, 7): 65, self.between(8, 17): 20})

    def long_length(self):
        return self.pick(LONG_LENGTHS) if self.chance(0.6) else self.between(4097, self.pick([9000, 9000, 40_000]))

    def short_shape(self, ranks=(1, 1, 2, 2, 3)):
        return tuple(self.short_length() for _ in range(self.pick(ranks)))

    def lines(self):
        """A shape, and the axis of its lines. In a few long cases, the lines are short and many."""
        if not self.is_long:
            shape = self.short_shape((0,) if self.errs() else (1, 1, 2, 2, 3))
            if len(shape) in (1, 2) and self.chance(0.25):
                shape = (*shape[1:], self.between(30, 1100))
            return shape, self.axis(len(shape))
        length = self.long_length()
        shape = list(self.pick([(), (), (), (1,), (2,), (3,), (2, 2)])) if length < 11_000 else []
        shape.insert(axis := self.between(0, len(shape)), length)
        return tuple(shape), self.axis(len(shape)) if self.chance(0.1) else axis - self.pick([0, len(shape)])

    def axis(self, rank):
        return rank if rank == 0 or self.errs() else self.between(-rank, rank - 1)

    def axes(self, rank):
        return tuple(axis - self.pick([0, rank]) for axis in self.random.sample(range(rank), self.between(0, rank)))

    def new_chunks(self, shape):
        longest = max(shape, default=0)
        if longest <= 4096 or self.chance(0.1):
            return super().new_chunks(shape)
        chunks = [self.axis_chunks(length, 2) for length in shape]
        across = math.prod(shape) // longest
        step = max(self.between(500, 4096) // max(across, 1), longest // self.pick([8, 12, 24]))
        cuts = range(step, longest, step)
        if self.chance(0.3):  # uneven, and some empty
            cuts = sorted(self.pick([cut, cut, cut - self.between(0, step), cut - step]) for cut in cuts)
        chunks[shape.index(longest)] = np.diff([0, *cuts, longest]).tolist()
        return chunks

    def any_dtype(self):
        return self.pick(dtypes.ALL) if self.chance(0.7) else self.pick(("float32", "float64", "int64"))

    def varied_values(self, shape, dtype):
        """Plain, special, tied, skewed, or already in order."""
        match self.between(0, 7):
            case 0:
                return self.values(shape, dtype)
            case 1 | 2:
                return self.tied_values(shape, dtype)
            case 3:
                return np.minimum(self.numbers.zipf(self.pick([1.2, 2, 4]), shape), 30_000) - 1
            case 4:
                return np.sort(self.plain_values(shape, dtype), None)[:: self.pick([1, -1])].reshape(shape)
            case 5 if dtype in dtypes.INEXACT:
                holes = self.numbers.random(shape) < self.pick([0.001, 0.3, 0.9, 1])
                return np.where(holes, math.nan, self.plain_values(shape, dtype))
        return self.plain_values(shape, dtype)

    def data(self, shape, dtype=None):
        """Some inputs are lazy maps or views, which fuse with what reads them."""
        a = self.input(shape, dtype or self.any_dtype(), self.varied_values)
        if shape and self.chance(0.1):
            return a.then("flip", axis=self.any_axis(a))
        return a * self.factor(a) if self.chance(0.1) else a

    def given(self, values, dtype=None):
        values = np.asarray(values)
        return self.stored(values, dtype or values.dtype.name)

    def places(self, shape, length, negative=True):
        """Indexes below the length: scattered, in order, distinct, skewed, or all from a few places."""
        count, top = math.prod(shape), max(length, 1)
        values = self.numbers.integers(0, top, count)
        match self.between(0, 7):
            case 0:
                values = np.sort(values)[:: self.pick([1, -1])]
            case 1:
                values = np.resize(self.numbers.permutation(top), count)
            case 2:
                values = (self.numbers.zipf(1.5, count) + self.between(0, top)) % top
            case 3 if count:
                values = self.numbers.choice(values[: self.between(1, 3)], count)
            case 4 if negative:
                values -= length * self.numbers.integers(0, 2, count)
        if count and self.errs():
            values[self.random.randrange(count)] = self.pick([length, -length - 1, 2**32])
        low, high = values.min(initial=0), values.max(initial=0)
        fitting = [each for each in dtypes.INTEGERS if np.iinfo(each).min <= low and high <= np.iinfo(each).max]
        return self.given(values.reshape(shape), self.pick(fitting) if self.chance(0.5) else "int64")

    def mask(self, shape, dtype="bool"):
        values = self.numbers.random(shape) < self.pick([0, 0.001, 0.05, 0.5, 0.5, 0.95, 1])
        if self.chance(0.2):  # most chunks have none
            values = np.sort(values, None).reshape(shape)
        return self.given(values, dtype)

    def maybe_used(self, a):
        """At times, a little more work on a result, or on a part of it."""
        if self.chance(0.12) and a.rank > 0:
            return a[self.region(a.shape)]
        return self.combined(a, a) if self.chance(0.1) else a
