"""Random dtypes, shapes, chunks and values."""

import math
import random

import dtypes
import numpy as np

MAX_CHUNKS = 48
REALS = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, 2.5, -1.5, 0.1, 1e-5, 1e9, math.nan, math.inf, -math.inf]
WHOLES = [0, 1, -1, 2, 3, -2, 7, 31, 64, 127, -128, 255, 256, 2**31, 2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1]


class Draws:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, choices):
        return self.random.choice(choices)

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def between(self, low, high):
        return self.random.randint(low, high)

    def dtype(self):
        return self.pick(dtypes.FLOATS if self.chance(0.3) else dtypes.ALL)

    def maybe_dtype(self):
        return self.dtype() if self.chance(0.5) else None

    def length(self):
        return 0 if self.chance(0.05) else self.between(1, 6)

    def shape(self):
        shape = [self.length() for _ in range(self.pick([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4]))]
        if shape and self.chance(0.15):
            shape = [self.between(30, 70) for _ in shape[:2]] + [1] * len(shape[2:])
        elif shape and self.chance(0.08):
            shape = [self.between(200, 2500)] + [self.between(1, 2) for _ in shape[1:2]]
        elif self.chance(0.01):  # more than one block of a GPU reduces a chunk, and a scan has four levels
            shape = self.pick([[self.between(33_000, 40_000)], [self.between(130, 200), self.between(130, 200)]])
        self.random.shuffle(shape)
        return tuple(shape)

    def chunks(self, shape):
        if self.chance(0.1):
            return self.pick([None, -1, max((1, *shape)) // 2 + 1])
        most = min(round(MAX_CHUNKS ** (1 / max(len(shape), 1))), self.pick([2, 3, 4, MAX_CHUNKS]))
        if self.chance(0.5):
            return [max(-(-length // self.between(1, most)), 1) for length in shape]
        cuts = [sorted(self.between(0, length) for _ in range(self.between(0, most - 1))) for length in shape]
        return [np.diff([0, *inner, length]).tolist() for inner, length in zip(cuts, shape, strict=True)]

    def scalar(self):
        if self.chance(0.1):
            return self.chance(0.5)
        if self.chance(0.05):
            return complex(self.pick(REALS), self.pick(REALS))
        if self.chance(0.4):
            return self.pick(REALS)
        return self.pick(WHOLES) if self.chance(0.4) else self.between(0, 5)

    def values(self, shape, dtype):
        size = math.prod(shape)
        if dtype == "bool":
            return (self.numbers.random(size) < self.pick([0.05, 0.5, 0.95])).reshape(shape)
        if dtype == "bfloat16":
            return dtypes.cast(self.values(shape, "float32"), dtype)
        if dtype in dtypes.COMPLEXES:
            return dtypes.joined(*(self.values(shape, np.finfo(dtype).dtype.name) for _ in range(2)))
        if dtype.startswith("float"):
            limits = np.finfo(dtype)
            special = [*REALS, limits.max, limits.min, limits.tiny, limits.smallest_subnormal, 2.0**31, 2.0**63]
            special = [math.nan] if self.chance(0.3) else special
            values = self.numbers.normal(
                self.pick([0, 0, 0, 1, 1e3 if dtype == "float16" else 1e6]), self.pick([0.5, 3, 3, 100, 1e-4]), size
            )
            values = (values.round(self.between(0, 2)) if self.chance(0.4) else values).astype(dtype)
        else:
            limits = np.iinfo(dtype)
            special = [0, 1, limits.min, limits.min + 1, limits.max, limits.max - 1, max(limits.min, -1)]
            low, high = self.pick([(0, 9), (max(limits.min, -9), 9), (0, 70), (limits.min, limits.max)])
            values = self.numbers.integers(low, high, size, dtype, endpoint=True)
        replaced = self.numbers.random(size) < self.pick([0, 0, 0.1, 0.6])
        return np.where(replaced, self.numbers.choice(np.array(special, dtype), size), values).reshape(shape)
