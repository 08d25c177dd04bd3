"""Programs that read and replace elements by arrays of indexes, and by masks."""

import math

import numpy as np


def index_shape(build, room):
    """Of indexes that may have this many elements."""
    if build.is_long and room > 4096 and build.chance(0.7):
        count = min(build.long_length(), room)
        return (count,) if build.chance(0.8) else build.pick([(count // 3, 3), (2, count // 2)])
    return build.short_shape((0, 1, 1, 1, 2)) if room > 300 else (build.between(0, 3),)


def replacement(build, a, shape):
    """A number, or an array that broadcasts to the shape."""
    if build.chance(0.25):
        return build.scalar() if build.chance(0.3) else build.factor(a)
    if build.chance(0.3):
        shape = tuple(build.pick([length, 1]) for length in shape[build.between(0, len(shape)) :])
    if shape and build.errs():
        shape = (*shape[:-1], shape[-1] + 2)
    return build.data(shape, a.dtype if build.chance(0.8) else None)


def take(build):
    shape, axis = build.lines()
    a = build.data(shape)
    axis = None if axis == a.rank or build.chance(0.15) else axis
    length = a.size if axis is None else shape[axis]
    at = build.places(index_shape(build, build.max_size * length // max(a.size, 1)), length)
    build.maybe_used(a.then("take", at=at, axis=axis))


def along_axis(build):
    """The indexes, or the array, may broadcast along the other axes."""
    shape, axis = build.lines()
    if axis == len(shape):
        return
    length = shape[axis]
    count = build.pick([length, length, 1, build.short_length(), build.between(0, length), length + length // 3])
    own = [count if i == axis % len(shape) else 1 if build.chance(0.1) else n for i, n in enumerate(shape)]
    if build.chance(0.1):
        shape = tuple(n if i == axis % len(shape) else 1 for i, n in enumerate(shape))
    a, at = build.data(shape), build.places(tuple(own), length)
    if build.chance(0.5):
        build.maybe_used(a.then("take_along_axis", at=at, axis=axis))
    else:
        region = [n if i == axis % a.rank or n != 1 else shape[i] for i, n in enumerate(own)]
        a.then("put_along_axis", replacement(build, a, tuple(region)), at=at, axis=axis)


def with_ellipsis_or_new_axis(build, index):
    whole = [i for i, each in enumerate(index) if isinstance(each, slice) and each == slice(None)]
    if whole and build.chance(0.3):
        index[build.pick(whole)] = ...
    elif build.chance(0.1):  # it stands for no axis, but still parts the arrays
        index.insert(build.between(0, len(index)), ...)
    if build.chance(0.15):
        index.insert(build.between(0, len(index)), None)
    return tuple(index)


def indexing(build):
    """One or several arrays of indexes, among slices, integers and new axes."""
    shape = build.lines()[0] if build.is_long else build.short_shape((1, 2, 2, 3, 3, 4))
    a = build.data(shape)
    chosen = {shape.index(max(shape)) if build.is_long else build.any_axis(a)}
    chosen |= {axis for axis in range(a.rank) if build.chance(0.35)}
    common = index_shape(build, build.max_size // max(math.prod(n for i, n in enumerate(shape) if i not in chosen), 1))
    index = list(build.region(shape) if build.chance(0.5) else [slice(None)] * a.rank)
    for axis in chosen:
        own = common if build.chance(0.7) else tuple(build.pick([n, 1]) for n in common[build.between(0, 1) :])
        index[axis] = build.places(own, shape[axis])
    index = with_ellipsis_or_new_axis(build, index)
    region = a[index]
    if build.chance(0.6):
        build.maybe_used(a.then("set", replacement(build, a, region.shape), index=index))


def masks(build):
    shape, axis = build.lines()
    a = build.data(shape)
    dtype = "bool" if build.chance(0.8) else build.any_dtype()
    length = shape[axis] + build.errs() if axis < a.rank else 1
    match build.between(0, 6):
        case 0 | 1:
            leading = shape[: build.between(0, a.rank)] if build.chance(0.5) else shape
            condition = a > build.factor(a) if build.chance(0.3) else build.mask(leading, dtype)
            build.maybe_used(a.then("extract", condition=condition))
        case 2:
            build.maybe_used(a.then("compress", condition=build.mask((length,), dtype), axis=axis))
        case 3:
            places = (a if build.chance(0.5) else build.mask(shape, dtype)).then("nonzero")
            if build.chance(0.4):
                a[tuple(places)]
        case 4:
            a.then("repeat_each", counts=repeat_counts(build, length), axis=axis)
        case _ if a.rank > 0:
            first = build.any_axis(a)
            end = build.between(first + 1, a.rank)
            mask = build.mask(shape[first:end])
            others = build.region(shape) if build.chance(0.3) else [slice(None)] * a.rank
            index = with_ellipsis_or_new_axis(build, [*others[:first], mask, *others[end:]])
            region = a.values[tuple(mask.values if each is mask else each for each in index)].shape
            a.then("set", replacement(build, a, region), index=index)


def repeat_counts(build, length):
    if build.chance(0.15):
        return build.given(np.full(build.pick([(), (1,)]), build.between(0, 2)))
    counts = build.numbers.integers(0, build.pick([1, 2, 4]), length)
    if length and build.chance(0.3):  # one slice makes most of the result
        counts[build.random.randrange(length)] = -1 if build.errs() else 5000 if build.is_long and length > 4096 else 40
    return build.given(counts, build.pick(["int64", "int32", "int16"]))
