"""Random calls. They depend on the seed and on earlier shapes and dtypes, so a seed means the same on each device."""

import math

import calls
import dtypes
import numpy as np
from calls import Call, Refused
from draws import Draws

MAX_SIZE = 6000


class Generator(Draws):
    """Each method named in `weights` returns a call on `a`, and first makes whatever other operands it needs."""

    def __init__(self, seed, case):
        super().__init__(seed)
        self.case = case
        self.arrays = case.arrays

    def weights(self):
        return {
            self.unary: 12, self.binary: 22, self.where: 3, self.clip: 3, self.astype: 4, self.like: 1,
            self.reduction: 16, self.cumulative: 6, self.bincount: 1, self.histogram: 1, self.product: 5,
            self.index: 7, self.set: 4, self.take: 3, self.reshape: 4, self.new_axes: 4, self.join: 4,
            self.flip_or_roll: 4, self.transpose: 4, self.rechunk: 3, self.persist: 4,
        }  # fmt: skip

    def expression(self):
        weights, steps = self.weights(), self.between(2, 6)
        if self.chance(0.02):  # a long chain with many inputs, to reach the limits of one fused kernel
            weights, steps = {self.binary: 8, self.unary: 2, self.where: 1, self.astype: 1, self.flip_or_roll: 1}, 30
        first = self.fresh(self.shape())
        self.extend(weights, steps, max(MAX_SIZE, first.size))

    def extend(self, weights, steps, max_size=MAX_SIZE):
        for _ in range(steps):
            a = self.arrays[-1] if self.chance(0.8) else self.pick(self.arrays)
            if a.size <= max_size:
                self.add(self.weighted(weights)(a))

    def add(self, call):
        try:
            return self.case.run(call)
        except Refused:
            return None

    def given(self, values, dtype):
        values = dtypes.cast(values, dtype)
        return self.add(Call("from_array", values=values, stored=dtype, chunks=self.chunks(values.shape)))

    def fresh(self, shape, dtype=None):
        created = self.add(self.creation(shape)) if dtype is None and self.chance(0.2) else None
        dtype = dtype or self.dtype()
        array = created or self.given(self.values(shape, dtype), dtype)
        return self.add(self.persist(array)) if self.chance(0.15) else array

    def creation(self, shape):
        options = {"chunks": self.chunks(shape), "dtype": self.maybe_dtype()}
        if len(shape) == 1 and self.chance(0.5):
            start, step = self.pick([0, 3, -4, 0.5, -2.25, 0.1]), self.pick([1, 2, -1, -3, 0.25, 0.1, -1.7])
            short = math.trunc(step / 2) if isinstance(step, int) else step / 2
            stop = start + step * shape[0] - short
            options["chunks"] = self.chunks(np.arange(start, stop, step).shape)  # rounding may add an element
            return Call("arange", start, stop, step, **options)
        if len(shape) == 1 and self.chance(0.7):
            start, stop = (self.pick([0.0, 1.0, 0.1, 7.0, -3.5, 100.0]) for _ in range(2))
            return Call("linspace", start, stop, count=shape[0], endpoint=self.chance(0.6), **options)
        if len(shape) == 2 and self.chance(0.5):
            return Call("eye", rows=shape[0], columns=shape[1], k=self.between(-3, 3), **options)
        if self.chance(0.3):
            stored = self.dtype()
            return Call("from_array", values=self.values(shape, stored), stored=stored, **options)
        name = self.pick(["zeros", "ones", "full", "full"])
        return Call(name, *([self.scalar()] if name == "full" else []), shape=shape, **options)

    def broadcasting(self, shape):
        """A shape that broadcasts to this one, except for a few that should be refused."""
        if self.chance(0.02):
            return tuple(self.between(1, 3) for _ in shape)
        if self.chance(0.5):
            return shape
        return tuple(1 if self.chance(0.3) else length for length in shape[self.between(0, len(shape)) :])

    def partner(self, a, shape=None, scalars=0.3):
        if self.chance(scalars):
            return self.scalar()
        shape = a.shape if shape is None else shape
        known = [array for array in self.arrays if array.shape in (shape, shape[1:], ())]
        if known and self.chance(0.35):
            return self.pick(known)
        return self.fresh(self.broadcasting(shape), a.dtype if self.chance(0.4) else None)

    def axis(self, rank):
        return self.pick([rank + 1, -rank - 2]) if rank == 0 or self.chance(0.02) else self.between(-rank, rank - 1)

    def axes(self, rank, several=True):
        if rank == 0 or self.chance(0.25):
            return None
        if not several or self.chance(0.6):
            return self.axis(rank)
        return tuple(axis - self.pick([0, rank]) for axis in self.random.sample(range(rank), self.between(0, rank)))

    def unary(self, a):
        return Call(self.pick([*calls.EXACT_UNARY, *calls.INEXACT_UNARY, *calls.PREFIXES]), a)

    def binary(self, a):
        name = self.pick([*calls.EXACT_BINARY, *calls.INEXACT_BINARY, *calls.OPERATORS, "pow", "+", "*", "-"])
        wider = (self.between(1, 3), *(self.length() if n == 1 else n for n in a.shape))
        operands = [a, self.partner(a, wider if len(wider) <= 4 and self.chance(0.1) else None)]
        self.random.shuffle(operands)
        return Call(name, *operands)

    def where(self, a):
        operands = [self.partner(a), a if self.chance(0.7) else self.partner(a)]
        self.random.shuffle(operands)
        return Call("where", self.partner(a, scalars=0), *operands)

    def clip(self, a):
        return Call("clip", a, *(None if self.chance(0.2) else self.partner(a, scalars=0.6) for _ in range(2)))

    def astype(self, a):
        return Call("astype", a, dtype=self.pick(dtypes.ALL))

    def like(self, a):
        name = self.pick(["zeros_like", "ones_like", "full_like"])
        return Call(name, a, *([self.scalar()] if name == "full_like" else []), dtype=self.maybe_dtype())

    def reduction(self, a):
        name = self.pick(
            calls.EXTREMES + calls.PLACES + calls.COUNTS + calls.TOTALS + calls.VARIANCES + ("vector_norm", "sum") * 2
        )
        options = {"axis": self.axes(len(a.shape), name not in calls.PLACES), "keepdims": self.chance(0.4)}
        if name in calls.VARIANCES:
            options["ddof"] = self.pick([0, 0, 1, 1, 3])
        if name == "vector_norm":
            options["ord"] = self.pick([2.0, 2.0, 1.0, 0.0, 3.0, 0.5, -1.0, -2.0, math.inf, -math.inf])
        return Call(name, a, **options)

    def cumulative(self, a):
        axis = self.axis(len(a.shape)) if a.shape and self.chance(0.9) else None
        return Call(self.pick(["cumulative_sum", "cumulative_prod"]), a, axis=axis, include_initial=self.chance(0.3))

    def bincount(self, a):
        if self.chance(0.8):
            a = self.given(
                self.numbers.integers(0, 9, self.pick([0, 5, 40, 3000])), self.pick(("bool", *dtypes.INTEGERS))
            )
        return Call("bincount", a, length=self.pick([0, 8, 9, 9, 12, 300]))

    def histogram(self, a):
        edges = [-math.inf, -100.0, -1.0, 0.0, 0.1, 0.5, 1.0, 2.0, 3.0, 9.0, 127.0, 1e6, math.inf]
        return Call("histogram", a, edges=sorted(self.random.choices(edges, k=self.between(2, 7))))

    def product(self, a):
        name = self.pick(["matmul", "matmul", "dot"])
        side = self.between(33, 50) if a.values.size <= 70 * 70 and self.chance(0.1) else self.length()
        batch = self.broadcasting(a.shape[:-2]) if len(a.shape) > 2 else self.pick([(), (), (2,)])
        dtype = a.dtype if self.chance(0.5) else None
        side = min(side, 2) if a.values.size > MAX_SIZE else side
        if self.chance(0.5):
            inner = a.shape[-1:]
            return Call(name, a, self.fresh(inner if self.chance(0.25) else (*batch, *inner, side), dtype))
        inner = a.shape[-2:][:1]
        return Call(name, self.fresh(inner if self.chance(0.25) else (*batch, side, *inner), dtype), a)

    def position(self, length):
        return length if length == 0 or self.chance(0.01) else self.between(-length, length - 1)

    def indexes(self, shape):
        def along(length):
            if self.chance(0.25):
                return self.position(length)
            step = self.pick([1, 1, 1, 2, 3, -1, -1, -2, 7, -33])
            bounds = [None if self.chance(0.5) else self.between(-length - 2, length + 2) for _ in range(2)]
            return slice(*bounds, step)

        index = [along(length) for length in shape]
        first = self.between(0, len(shape))
        if self.chance(0.3):
            index[first : self.between(first, len(shape))] = [...]
        elif self.chance(0.3):
            del index[first:]
        if len(shape) < 4 and self.chance(0.25):
            index.insert(self.between(0, len(index)), None)
        return tuple(index)

    def index(self, a):
        return Call("index", a, index=self.indexes(a.shape))

    def set(self, a):
        index = self.indexes(a.shape)
        try:
            region = np.shape(a.values[index])
        except IndexError:
            region = ()
        return Call("set", a, self.partner(a, region), index=index)

    def take(self, a):
        axis = self.between(-len(a.shape), len(a.shape) - 1) if a.shape and self.chance(0.7) else None
        length = a.values.size if axis is None else a.shape[axis]
        indexes = [self.position(length) for _ in range(self.pick([0, 1, 3, 6, 20]))]
        return Call("take", a, indexes=sorted(indexes) if self.chance(0.3) else indexes, axis=axis)

    def reshape(self, a):
        shape, rest = [], a.values.size
        for _ in range(self.between(0, 3)):
            shape.append(self.pick([n for n in range(1, (rest or 4) + 1) if rest % n == 0]))
            rest //= shape[-1]
        if rest != 1 or self.chance(0.5):
            shape.append(rest + self.chance(0.02))
        self.random.shuffle(shape)
        if shape and self.chance(0.3):
            shape[self.random.randrange(len(shape))] = -1
        return Call("reshape", a, shape=shape)

    def new_axes(self, a):
        rank = len(a.shape)
        if rank >= 4 or self.chance(0.3):
            ones = tuple(axis for axis in range(rank) if a.shape[axis] == 1 and self.chance(0.7))
            return Call("squeeze", a, axis=self.pick([None, ones, ones, self.axes(rank)]))
        if self.chance(0.4):
            return Call("expand_dims", a, axis=self.axis(rank + 1))
        shape = [self.length() if length == 1 or self.chance(0.02) else length for length in a.shape]
        return Call("broadcast_to", a, shape=[self.length() for _ in range(self.between(0, 1))] + shape)

    def join(self, a):
        stacks = len(a.shape) < 4 and self.chance(0.4 if a.shape else 0.9)
        axis = self.axis(len(a.shape) + stacks)
        parts = [a]
        for _ in range(self.between(0, 2)):
            along = None if stacks or not a.shape else axis % len(a.shape)
            shape = tuple(self.length() if i == along or self.chance(0.01) else n for i, n in enumerate(a.shape))
            parts.insert(self.between(0, len(parts)), a if self.chance(0.3) else self.fresh(shape))
        return Call("stack" if stacks else "concat", *parts, axis=axis)

    def flip_or_roll(self, a):
        axis = self.axes(len(a.shape))
        if self.chance(0.4):
            return Call("flip", a, axis=axis)
        if isinstance(axis, tuple) and axis and self.chance(0.6):
            axis += axis[: self.between(0, 1)]
            return Call("roll", a, shift=[self.between(-9, 9) for _ in axis], axis=axis)
        return Call("roll", a, shift=self.between(-40, 40), axis=axis)

    def transpose(self, a):
        rank = len(a.shape)
        axes = [axis - self.pick([0, 0, rank]) for axis in self.random.sample(range(rank), rank)]
        return Call("T", a) if self.chance(0.4) else Call("transpose", a, axes=axes)

    def rechunk(self, a):
        return Call("rechunk", a, chunks=self.chunks(a.shape))

    def persist(self, a):
        return Call("persist", a)
