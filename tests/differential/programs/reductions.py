"""Programs around reductions."""

import calls

USUAL = calls.names("sum sum sum mean max max min var std")
ALL = (*calls.EXTREMES, *calls.PLACES, *calls.COUNTS, *calls.TOTALS, *calls.VARIANCES, "vector_norm")


def some_axes(build, a):
    several = tuple(sorted(build.random.sample(range(a.rank), min(a.rank, build.between(2, 3)))))
    return build.weighted({-1: 35, 0: 20, a.rank // 2 - a.rank: 15, several: 20, None: 10})


def reduced(build, a, axis, keepdims, names=None):
    names = names or (USUAL if build.chance(0.6) else ALL)
    name = build.pick([name for name in names if not (isinstance(axis, tuple) and name in calls.PLACES)])
    options = {"ddof": build.pick([0, 1])} if name in calls.VARIANCES else {}
    options |= {"ord": build.pick([2.0, 1.0])} if name == "vector_norm" else {}
    return a.then(name, axis=axis, keepdims=keepdims, **options)


def spread(build, a, axis, names=None):
    """A reduction that broadcasts against `a`, in one of the ways that users spell it."""
    if build.chance(0.6) or isinstance(axis, tuple):
        return reduced(build, a, axis, True, names)
    result = reduced(build, a, axis, False, names)
    return result if axis in (0, None) else result.along(axis % a.rank, None)


def normalise(build, a):
    """Reduces, and broadcasts the result over the data that it came from."""
    a = build.varied(a)
    axis = some_axes(build, a)
    match build.between(0, 6):
        case 0 | 1:
            a = a if a.is_inexact else a.then("astype", dtype="float32") * 0.1
            shifted = a - spread(build, a, axis, ["max"])
            e = shifted.then("exp")
            total = spread(build, e, axis, ["sum"])
            result = e / total if build.chance(0.7) else shifted - total.then("log")
        case 2:
            centred = a - spread(build, a, axis, ["mean"])
            variance = spread(build, centred * centred, axis, ["mean"])
            result = centred / (variance + 1e-5).then("sqrt") * build.like(a, a.shape[-1:])
        case 3:
            low, high = build.pick([("min", "max"), ("mean", "std"), ("nanmean", "nanstd")])
            result = (a - spread(build, a, axis, [low])) / spread(build, a, axis, [high])
        case 4:
            result = anomaly(build, a)
        case _:
            result = a
            for _ in range(build.between(1, 3)):
                result = build.combined(build.pick([a, result]), build.varied(spread(build, result, axis)))
                axis = some_axes(build, a) if build.chance(0.4) else axis
    if build.chance(0.3):
        return reduced(build, result, axis if build.chance(0.5) else some_axes(build, a), build.chance(0.3))
    return build.varied(result)


def anomaly(build, a):
    """Splits an axis into groups, and removes the mean of each group or of each place in a group."""
    axis = build.any_axis(a)
    length = a.shape[axis]
    group = build.pick([n for n in (2, 3, 4, 5, 12, 32) if length % n == 0] or [1])
    split = a.then("reshape", shape=[*a.shape[:axis], length // group, group, *a.shape[axis + 1 :]])
    return (split - spread(build, split, axis + build.between(0, 1), ["mean"])).then("reshape", shape=list(a.shape))


def siblings(build, a):
    """Reductions of different kinds over the same data, most along the same axes."""
    a = build.varied(a)
    axis, keepdims = some_axes(build, a), build.chance(0.4)
    results = [reduced(build, build.maybe_mapped(a), axis, keepdims) for _ in range(build.between(2, 5))]
    if build.chance(0.3):
        reduced(build, a, some_axes(build, a), keepdims)
    return build.combined(*results[:2]) if build.chance(0.5) else results[0]


def pairwise(build, p):
    """Broadcasts the rows of two arrays against each other, and only reduces the result."""
    if p.rank == 2 and p.shape[1] > p.shape[0] and build.chance(0.7):
        p = p.then("T")
    room = 2 * build.max_size
    if p.shape[0] * max(p.size, p.shape[0]) <= room and build.chance(0.7):
        q = p
    else:
        q = build.like(p, (build.axis_length(max(room // max(p.size, p.shape[0], 1), 2)), *p.shape[1:]))
    p, q = build.random.sample([p, q], 2)
    left, right = p[:, None], q[None]
    d = left * right if build.chance(0.3) or "bool" in (p.dtype, q.dtype) else left - right
    if d.rank == 2 or build.chance(0.2):
        return reduced(build, build.maybe_mapped(d), some_axes(build, d), build.chance(0.3))
    if build.chance(0.5):  # the forces between bodies
        r2 = (d * d).then("sum", axis=2, keepdims=True) + 0.01
        return (d / (r2 * r2.then("sqrt"))).then("sum", axis=build.pick([1, 1, 0]), keepdims=False)
    distances = (d * d if build.chance(0.7) else d.then("abs")).then("sum", axis=-1, keepdims=False)
    return reduced(build, distances, build.pick([1, 1, 0, None]), False, ["argmin", "argmin", "min", "sum"])


def places(build, a):
    """argmax and its kin, alone, beside the extreme itself, or turned into a mask."""
    a = build.varied(a) if build.chance(0.4) else a
    for _ in range(build.between(1, 2)):
        axis = build.pick([-1, -1, 0, build.any_axis(a), None])
        name = build.pick(["argmax", "argmin", build.pick(calls.PLACES)])
        masks = axis is not None and build.chance(0.25)
        result = a.then(name, axis=axis, keepdims=masks or build.chance(0.3))
        if build.chance(0.4):
            a.then(name.replace("arg", ""), axis=axis, keepdims=False)
        if masks:
            positions = build.run(calls.Call("arange", 0, a.shape[axis], 1, chunks=None, dtype=None))
            mask = result.then("==", positions[(..., *[None] * (a.rank - 1 - axis % a.rank))])
            result = mask.then("astype", dtype="float32").then("sum", axis=build.any_axis(a), keepdims=False)
    return result
