"""Programs that sort and search."""

import math

import calls
import dtypes
import numpy as np


def sort(build):
    shape, axis = build.lines()
    a = build.data(shape)
    name = build.pick(["sort", "argsort"])
    result = a.then(name, axis=axis, descending=build.chance(0.4))
    if name == "argsort" and build.chance(0.3):
        result = build.data(shape).then("take_along_axis", at=result, axis=axis)
    build.maybe_used(result)


def top_k(build):
    shape, axis = build.lines()
    length = shape[axis] if axis < len(shape) else 1
    k = build.pick([0, 1, 1, 2, 3, 5, 10, 17, 40, length, build.between(0, length)])
    k = length + 1 if build.errs() else min(k, length)
    build.data(shape).then("top_k", k=k, axis=axis, largest=build.chance(0.6))


def search(build):
    """The table and the values often share elements, and at times differ in dtype."""
    length = build.long_length() if build.is_long and build.chance(0.8) else build.short_length() * build.pick([1, 9])
    table = build.data((length,))
    shape = build.lines()[0] if build.chance(0.7) else build.short_shape((0, 1, 2))
    dtype = table.dtype if build.chance(0.6) else build.any_dtype()
    if build.chance(0.15):
        values = table.values[0].item() if length and build.chance(0.5) else build.scalar()
    elif length and build.chance(0.6):
        known = dtypes.cast(build.numbers.choice(table.values, shape), dtype)
        others = dtypes.cast(build.varied_values(shape, dtype), dtype)
        values = build.given(np.where(build.numbers.random(shape) < 0.5, known, others), dtype)
    else:
        values = build.data(shape, dtype)
    if build.chance(0.4):
        operands = [values, table] if build.chance(0.7) else [table, values]
        return build.run(calls.Call("isin", *operands, invert=build.chance(0.3)))
    sorter = build.given(np.argsort(table.values, stable=True)) if build.chance(0.25) else None
    if sorter is None and build.chance(0.3):
        table = table.then("sort", axis=0, descending=False)
    elif sorter is None:
        table = build.given(np.sort(table.values), table.dtype)
    return table.then("searchsorted", values, side=build.pick(["left", "right"]), sorter=sorter)


def quantile(build):
    shape, axis = build.lines()
    a = build.data(shape)
    axis = build.weighted({axis: 6, None: 2, build.axes(a.rank): 2})
    # NumPy skips NaN one line at a time, in Python.
    kept = [n for i, n in enumerate(shape) if axis is not None and not {i, i - a.rank} & set(np.ravel(axis))]
    prefix = "nan" if math.prod(kept) < 100 and build.chance(0.5) else ""
    if build.chance(0.7 if a.dtype in dtypes.COMPLEXES else 0.3):
        return a.then(prefix + "median", axis=axis, keepdims=build.chance(0.3))
    name, whole = build.pick([("quantile", 1), ("percentile", 100)])

    def fraction():
        return 1.5 if build.errs() else build.pick([0.0, 1.0, 0.5, 0.25, 0.75, 0.1, 0.99, build.random.random()])

    q = fraction() * whole if build.chance(0.4) else [fraction() * whole for _ in range(build.pick([0, 1, 2, 3, 9]))]
    method = build.pick(["linear", "linear", "lower", "higher", "nearest", "midpoint"])
    return a.then(prefix + name, q=q, axis=axis, keepdims=build.chance(0.3), method=method)


def unique(build):
    build.data(build.lines()[0]).then(build.pick(calls.names("unique_values unique_counts unique_inverse unique_all")))


def by_key(build):
    """Tables of one chunk and of several, from few chunks of rows and from many."""
    rows = build.long_length() if build.is_long else build.short_length() * build.pick([1, 1, 30])
    lengths = [1, 7, 1000, 4097, 9001, 30_000] if build.is_long else [1, 2, 5, 9, 300, 9001, 0 if build.errs() else 3]
    length = build.pick(lengths)
    keys = build.places((rows + build.errs(),), length, negative=False)
    if build.chance(0.2):
        return keys.then("bincount", length=length, weights=build.data((rows,)))
    others = build.pick([(), (), (1,), (3,), (2, 2), (0,)]) if max(rows, length) < 11_000 else ()
    name = build.pick(["sum_by_key", "sum_by_key", "min_by_key", "max_by_key"])
    return build.maybe_used(build.data((rows, *others)).then(name, keys=keys, length=length))


def running_product(build):
    """Most factors are near 1, so that a long product stays in range."""
    shape, axis = build.lines()
    dtype = build.any_dtype()

    def factors(shape, _):
        if dtype not in dtypes.INEXACT:
            return build.numbers.choice([1, 1, -1, 3, 5], shape)
        sizes = np.exp(build.numbers.normal(0, 0.05, shape)) * build.numbers.choice([1, -1], shape)
        sizes = sizes * np.exp(1j * build.numbers.random(shape)) if dtype in dtypes.COMPLEXES else sizes
        return build.sprinkled(sizes, build.pick([[1], [1], [0], [math.nan], [math.inf, 0]]))

    a = build.input(shape, dtype, factors) if build.chance(0.8) else build.data(shape, dtype)
    build.maybe_used(a.then("cumulative_prod", axis=axis, include_initial=build.chance(0.3)))
