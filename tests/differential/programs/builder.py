"""The inputs of programs, and the small steps that all programs are made of."""

import math

import dtypes
import numpy as np
from calls import Call
from draws import Draws

# Vectors, warps, blocks and tiles end at such lengths.
BOUNDARIES = (4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 32768, 65536)
TINY, MEDIUM, LARGE = 400, 10_000, 300_000  # the most elements of an input
MAX_CHUNKS = 12


class Builder(Draws):
    def __init__(self, seed, case):
        super().__init__(seed + 2**32)
        self.run = case.run
        self.max_size = self.weighted({TINY: 60, MEDIUM: 32, LARGE: 8})
        self.usual_chunks = {}

    def axis_length(self, most):
        boundaries = [length for length in BOUNDARIES if length <= most]
        if self.max_size == TINY or not boundaries or self.chance(0.15):
            return min(self.weighted({0: 1, 1: 4, 2: 6, self.between(3, 12): 70, self.between(13, 20): 10}), most)
        length = self.pick(boundaries[-4:] if self.chance(0.5) else boundaries)
        length *= self.between(1, min(most // length, 3)) if self.chance(0.25) else 1
        return length + (0 if self.chance(0.4) else self.pick([-1, 1, 2, 2, -2, 4, self.between(0, length // 2)]))

    def first_input(self, rank, short, tied):
        self.max_size = min(self.max_size, MEDIUM // 4) if short else self.max_size
        axes = self.random.sample(range(rank), rank)
        if self.chance(0.4):  # the axis that is drawn first is most often long
            axes.sort(reverse=True)
        shape, room = [0] * rank, self.max_size
        for count, axis in enumerate(axes, 1):
            shape[axis] = self.axis_length(max(room // 3 ** (rank - count), 1))
            if count == rank and self.max_size == LARGE and shape[axis] < room // 8:
                shape[axis] = self.between(room // 8, room)
            room //= max(shape[axis], 1)
        shares = {"float32": 32, "float64": 28, "uint8": 5, self.pick(dtypes.INTEGERS): 33, "bool": 2}
        dtype = self.weighted(shares | {self.pick(dtypes.HALVES): 12, self.pick(dtypes.COMPLEXES): 12})
        return self.input(tuple(shape), dtype, self.tied_values if tied and self.chance(0.8) else None)

    def axis_chunks(self, length, most):
        if most < 2 or length == 0 or self.chance(0.35):
            return [length]
        count = self.between(2, min(most, self.pick([2, 3, 4, most])))
        if self.chance(0.55):
            step = -(-length // count)
            step = 2 ** math.ceil(math.log2(step)) if self.chance(0.4) else step
            cuts = list(range(step, length, step))
        else:
            cuts = [self.between(0, length)]
            while len(cuts) < count - 1:  # some chunks are empty, or thinner than a stencil's reach
                near = min(self.pick([0, length - 1, *cuts]) + self.between(0, 2), length)
                cuts.append(near if self.chance(0.4) else self.between(0, length))
        return np.diff([0, *sorted(cuts), length]).tolist()

    def new_chunks(self, shape):
        chunks, room = [None] * len(shape), 1 if self.chance(0.1) else MAX_CHUNKS
        for axis in self.random.sample(range(len(shape)), len(shape)):
            chunks[axis] = self.axis_chunks(shape[axis], room)
            room //= len(chunks[axis])
        return chunks

    def plain_values(self, shape, dtype):
        """Few of these overflow or are NaN, which would spread over a long program's results and hide its faults."""
        if dtype not in dtypes.INEXACT or self.chance(0.1):
            return self.values(shape, dtype)
        if dtype in dtypes.COMPLEXES:
            return dtypes.joined(self.plain_values(shape, "float32"), self.numbers.normal(size=shape))
        values = self.numbers.normal(self.pick([0, 0, 1]), self.pick([0.5, 1, 3]), shape)
        return self.sprinkled(values, [math.nan, math.inf, -0.0]) if self.chance(0.1) else values

    def tied_values(self, shape, dtype):
        if dtype in dtypes.COMPLEXES:
            return dtypes.joined(self.tied_values(shape, "float32"), self.tied_values(shape, "float32"))
        if dtype in dtypes.INEXACT:
            usual = self.pick([[0.0, -0.0], [0.0, -0.0, -1.0], [0.0, -0.0, 1.0], [-math.inf], [math.inf], [1, 2, 3]])
            rare = self.pick([[math.nan], [math.nan, -math.nan, math.inf], [-7, 7], [0.0, -0.0], [-math.inf, math.inf]])
        else:
            rare = [False, True] if dtype == "bool" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
            usual = self.pick([[0], [1, 2, 3], rare[:1], rare[1:]])
        return self.sprinkled(self.numbers.choice(np.array(usual, dtypes.held_as(dtype)), shape), rare)

    def sprinkled(self, values, rare):
        """About one or a few of the rare values, in the whole array or in each line along some axis."""
        values = np.asarray(values)
        share = self.pick([1, 3]) / max(self.pick([values.size, *values.shape]), 8)
        chosen = self.numbers.choice(np.array(rare, values.dtype), values.shape)
        return np.where(self.numbers.random(values.shape) < share, chosen, values)

    def stored(self, values, dtype):
        """Most inputs of the same shape have the same chunks."""
        values = dtypes.cast(values, dtype)
        chunks = self.new_chunks(values.shape)
        chunks = self.usual_chunks.setdefault(values.shape, chunks) if self.chance(0.7) else chunks
        array = self.run(Call("from_array", values=values, stored=dtype, chunks=chunks))
        return array.then("persist") if self.chance(0.6) else array

    def input(self, shape, dtype, values=None):
        """Some inputs are views: a slice that starts on or off a vector's boundary, or a transpose."""
        values = values or self.plain_values
        if shape and self.chance(0.15):
            axis = len(shape) - 1 if self.chance(0.7) else self.random.randrange(len(shape))
            start, after = self.pick([1, 1, 2, 3, 4, 16]), self.pick([0, 1, 3, 4])
            if math.prod(shape) * (start + after) <= 2 * self.max_size * max(shape[axis], 1):
                wider = tuple(length + (start + after) * (i == axis) for i, length in enumerate(shape))
                return self.stored(values(wider, dtype), dtype).along(axis, slice(start, start + shape[axis]))
        if len(shape) > 1 and self.chance(0.06):
            return self.stored(values(shape[::-1], dtype), dtype).then("T")
        return self.stored(values(shape, dtype), dtype)

    def like(self, a, shape=None):
        return self.input(a.shape if shape is None else tuple(shape), a.dtype if self.chance(0.85) else self.dtype())

    def any_axis(self, a):
        return self.random.randrange(a.rank)

    def factor(self, a):
        """A number that keeps the array's dtype. Products with the floats round, so a contracted multiply-add shows."""
        return self.pick([0.2, 0.7, -1.1]) if a.is_inexact else True if a.dtype == "bool" else self.pick([2, 3, 5])

    def combined(self, a, b):
        names = ["^", "|", "&"] if a.dtype == b.dtype == "bool" else ["+", "+", "+", "-", "-", "*", "maximum"]
        return a.then(self.pick(names), b)

    def mapped(self, a):
        """One or two cheap or costly elementwise calls."""
        match self.between(0, 6):
            case 0:
                return a.then(self.pick(["sin", "tanh", "abs"]) if a.is_inexact else "~x")
            case 1:
                return a.then("astype", dtype=self.pick(dtypes.INEXACT if a.is_inexact else dtypes.BUILT_IN[1:]))
            case 2:
                return (a > self.factor(a)).then("where", a, self.factor(a))
            case 3:
                return self.combined(a, self.like(a, [self.pick([n, n, 1]) for n in a.shape[self.between(0, 1) :]]))
            case 4:
                return a * a
        return a * self.factor(a) + self.factor(a)

    def maybe_mapped(self, a):
        return self.mapped(a) if self.chance(0.35) else a

    def shift(self, length):
        return self.pick([1, -1, 1, -1, 2, -3, 4, -16, self.between(-length - 1, length + 1)])

    def region(self, shape):
        """An interior, a border, or a strided region."""

        def along(length):
            edge = self.pick([0, -1]) if length else slice(None)
            strided = slice(self.between(0, 2), self.pick([None, -1]), self.pick([2, 2, 3]))
            part = slice(*sorted(self.between(0, length) for _ in range(2)))
            return self.pick([slice(None), slice(None), slice(1, -1), edge, strided, part, slice(None, None, -2)])

        return tuple(map(along, shape))

    def moved(self, a):
        """An array of the same shape, whose elements come from other places or chunks."""
        axis = self.any_axis(a)
        length = a.shape[axis]
        match self.between(0, 10):
            case 0 | 1:
                return a.then("roll", shift=self.shift(length), axis=axis)
            case 2:
                axes = self.pick([None, tuple(range(a.rank))])
                return a.then("roll", shift=[self.shift(n) for n in a.shape] if axes else self.shift(a.size), axis=axes)
            case 3:
                return a.then("rechunk", chunks=self.new_chunks(a.shape))
            case 4:
                cut = self.pick([1, -1, self.between(0, length)])
                tail, head = a.along(axis, slice(cut, None)), a.along(axis, slice(cut))
                return self.maybe_mapped(tail).then("concat", head, axis=axis)
            case 5:
                axis = self.between(0, a.rank)
                both = a.then("stack", self.mapped(a), axis=axis)
                if self.chance(0.5):
                    return both.then(self.pick(["sum", "max"]), axis=axis, keepdims=False)
                return self.combined(both.along(axis, 1), both.along(axis, 0))
            case 6:
                return a.then("set", self.factor(a), index=self.region(a.shape))
            case 7:
                region = self.region(a.shape)
                values = self.mapped(a[region]) if self.chance(0.6) else self.like(a, a.values[region].shape[-1:])
                return a.then("set", values, index=region)
            case 8:
                return a.then("T") if a.rank > 1 and a.shape == a.shape[::-1] else a.then("flip", axis=axis)
            case 9:
                return self.maybe_mapped(a.then("reshape", shape=[a.size])).then("reshape", shape=list(a.shape))
        return a.then("persist") if self.chance(0.3) else a.along(axis, slice(None, None, -1))

    def maybe_moved(self, a):
        return self.moved(a) if a.rank > 0 and self.chance(0.2) else a

    def varied(self, a):
        """Often the array itself, and otherwise a little work that may fuse with what comes before or after."""
        return self.maybe_moved(self.maybe_mapped(a))
