"""Programs around gathers, scans, histograms and matrix products."""

import math

import dtypes
import numpy as np

from programs import reductions


def take(build, a):
    a = build.varied(a)
    axis = build.pick([0, 0, build.any_axis(a), None])
    length = a.size if axis is None else a.shape[axis]
    most = max(build.max_size * length // max(a.size, 1), 1)
    count = build.pick([1, 3, length, build.axis_length(most), build.between(0, most)]) if length else 0
    scattered = build.numbers.integers(0, max(length, 1), count)
    match build.between(0, 6):
        case 0:
            indexes = np.sort(scattered)[:: build.pick([1, -1])]
        case 1:
            indexes = build.numbers.permutation(length)[:count]
        case 2:  # runs, or a period
            indexes = (np.arange(count) + build.between(0, 5)) // build.pick([1, 1, 30]) % max(length, 1)
        case 3:  # all from a few places, so that most chunks give nothing
            indexes = build.numbers.choice(scattered[:3], count)
        case 4:
            indexes = scattered - length * build.numbers.integers(0, 2, count)
        case _:
            indexes = scattered
    result = a.then("take", indexes=indexes, axis=axis)
    if build.chance(0.25):
        result = build.combined(build.like(result), result)
    elif build.chance(0.2):  # the same shapes, but other indexes
        result = build.combined(result, a.then("take", indexes=indexes[::-1], axis=axis))
    return build.varied(result)


def scan(build, a):
    a = build.varied(a)
    if build.chance(0.3):  # as in a distribution function, which must not fall at its many zeros
        a = (a > build.factor(a)).then("where", a, False)
    result = a
    for _ in range(build.pick([1, 1, 2])):
        axis = build.any_axis(a)
        result = result.then("cumulative_sum", axis=axis, include_initial=build.chance(0.25))
    if build.chance(0.2):  # a moving sum
        return result.along(axis, slice(3, None)) - result.along(axis, slice(-3))
    return build.varied(result)


def histogram(build, a):
    bins = build.weighted({build.between(1, 12): 6, build.between(13, 300): 2, 256: 2, 1024: 1, 13_000: 0.4})
    if build.chance(0.2):
        dtype = build.pick(dtypes.INTEGERS)
        most = min(bins, np.iinfo(dtype).max) if build.chance(0.8) else 1
        values = build.input((a.size,), dtype, lambda shape, _: build.numbers.integers(0, most, shape))
        return values.then("bincount", length=bins)
    low, high = build.pick([(-1, 1), (0, 1), (-0.3, 2.9), (0, 256), (-9, 9), (1e6, 1e6 + 1)])
    edges = np.linspace(low, high, bins + 1)
    if build.chance(0.2):
        edges = np.sort(build.numbers.uniform(low, high, bins + 1).round(build.pick([1, 9])))
    elif build.chance(0.2):  # nearly even
        edges[1:-1] += build.numbers.uniform(-1, 1, bins - 1) * (high - low) / bins * build.pick([1e-9, 0.4])

    def at_edges(shape, dtype):
        dtype = dtypes.held_as(dtype)
        values = build.numbers.choice(edges, shape).astype(dtype)
        neighbours = np.nextafter(values, values + build.numbers.integers(-1, 2, shape).astype(dtype))
        return build.sprinkled(neighbours, [math.nan, math.inf, -math.inf, -0.0])

    if a.is_float and build.chance(0.6):
        build.input(a.shape, a.dtype, at_edges).then("histogram", edges=edges.tolist())
    return build.maybe_mapped(build.varied(a).then("histogram", edges=edges.tolist()))


def product(build, a):
    """Half of the float products are of small whole numbers, for which the oracle allows no rounding."""
    whole = a.is_inexact and build.chance(0.5)
    a = (a * 2).then("round") if whole else build.varied(a)
    rows, columns = a.shape

    def operand(*shape):
        if whole:
            return build.input(shape, a.dtype, lambda shape, _: build.numbers.integers(-3, 4, shape))
        return build.like(a, shape)

    match build.between(0, 6):
        case 0:
            result = a @ operand(columns, *build.pick([(), (), (1,), (3,)]))
        case 1:
            result = operand(*build.pick([(), (), (1,)]), rows) @ a
        case 2:
            result = a.then("T") @ operand(rows)
        case 3:  # a gradient
            residual = a @ operand(columns) - operand(rows)
            result = a.then("T") @ (residual if whole else residual.then("tanh"))
        case 4:  # a step of conjugate gradients
            p, r = operand(columns), operand(rows)
            q = a @ p
            result = r - (p @ p) / (r @ q) * q
        case _:
            side = min(rows, columns)
            if side > 70:  # the oracle multiplies long doubles
                a = a.along(a.shape.index(side), slice(build.between(33, 70)))
            other = a if build.chance(0.7) else a * 2 if build.chance(0.5) else operand(*a.shape)
            result = a.then("T") @ other if rows >= columns else other @ a.then("T")
    if build.chance(0.15):
        return reductions.reduced(build, result, None, False)
    return build.maybe_mapped(result)
