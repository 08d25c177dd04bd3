"""Programs that repeat, extend and rearrange arrays, and take differences."""

import numpy as np
from calls import Call


def arrange(build):
    shape, axis = build.lines() if build.chance(0.5) else (build.short_shape((1, 2, 2, 3, 4)), 0)
    steps = [repeated, padded, padded, windows, moved, diagonals, diagonals, together]
    build.maybe_used(build.pick(steps)(build, build.data(shape), axis))


def repeated(build, a, axis):
    most = 2 if a.size > 4000 else 4
    if build.chance(0.5):
        return a.then("repeat", repeats=build.between(0, most), axis=axis if a.rank and build.chance(0.7) else None)
    return a.then("tile", reps=[build.between(0, most) for _ in range(build.between(0, 2 if a.size > 1000 else 3))])


def padded(build, a, _):
    """Some margins are several times as wide as the array."""

    def width(length):
        return build.pick([0, 1, 2, build.between(0, 2 * length + 3 if a.size < 1000 or a.rank == 1 else 3)])

    widths = [[width(length), width(length)] for length in a.shape] if a.rank and build.chance(0.7) else width(1)
    value = build.scalar() if build.chance(0.3) else build.factor(a)
    return a.then("pad", value, widths=widths, mode=build.pick(["constant", "edge", "reflect", "symmetric", "wrap"]))


def windows(build, a, axis):
    axes = build.pick([None, build.axes(a.rank)]) if a.size < 500 and a.rank < 4 and build.chance(0.5) else (axis,)
    lengths = a.shape if axes is None else [a.shape[each] if each < a.rank else 1 for each in axes]
    widths = [
        build.pick([min(n, build.between(0, 4)), max(n - build.between(0, 3), 0)]) + build.errs() for n in lengths
    ]
    return a.then("sliding_window_view", window_shape=widths, axis=axes)


def moved(build, a, axis):
    match build.between(0, 4):
        case 0:
            source = build.axes(a.rank)
            return a.then("moveaxis", source=source, destination=build.random.sample(range(a.rank), len(source)))
        case 1:
            return a.then("swapaxes", axis1=axis, axis2=build.axis(a.rank))
        case 2:
            return a.then("matrix_transpose")
        case 3 if a.rank:
            return build.pick(a.then("unstack", axis=a.shape.index(min(a.shape))) or [a]) if min(a.shape) < 20 else a
    a.then("empty_like", dtype=build.maybe_dtype())
    return build.run(Call("empty", shape=a.shape, chunks=build.new_chunks(a.shape), dtype=build.maybe_dtype()))


def diagonals(build, a, _):
    if build.chance(0.3) or (a.rank == 1 and a.size > 200):
        a = build.data((build.between(20, 150), build.between(20, 150)))
    k = build.pick(
        [0, 0, 1, -1, build.between(-9, 9), build.between(-max(a.shape, default=0), max(a.shape, default=0))]
    )
    name = build.pick(["tril", "triu", "diag", "diagonal", "trace"])
    return a.then(name, **{"offset" if name in ("diagonal", "trace") else "k": k})


def together(build, a, _):
    """Each result keeps its operand's dtype."""

    def dtype():
        other = build.any_dtype()
        return a.dtype if "float16" in a.dtype + other else other

    if build.chance(0.5) and a.size < 500:
        others = [build.data((build.short_length(),), dtype()) for _ in range(build.between(0, 2))]
        return build.pick(a.then("meshgrid", *others, indexing=build.pick(["xy", "ij"])))
    shapes = [tuple(build.pick([n, 1]) for n in (2, *a.shape)[build.between(0, a.rank) :]) for _ in range(2)]
    return build.pick(
        a.then("broadcast_arrays", *(build.data(each, dtype()) for each in shapes[build.between(0, 2) :]))
    )


def differences(build):
    if build.chance(0.5):
        return build.maybe_used(diff(build, *build.lines()))
    shape, axis = build.lines()
    shape = tuple(max(length, 3) for length in shape) if build.chance(0.8) else shape
    a = build.input(shape, build.any_dtype())
    axes = build.weighted({(axis % max(a.rank, 1),): 3, None: 1, build.axes(a.rank): 1}) if a.rank else None

    def spacing(length):
        if build.chance(0.5):
            return build.pick([1, 2, 0.5, -0.1])
        return build.given(np.cumsum(build.numbers.integers(1, 4, length)) * build.pick([1, 0.25, -1]))

    spacings = [spacing(n) for n in (shape if axes is None else [shape[each] for each in axes])]
    spacings = build.weighted({tuple(spacings): 3, (): 1, (0.3,): 1})
    return a.then("gradient", spacing=list(spacings), axis=axes, edge_order=build.pick([1, 2]))


def diff(build, shape, axis):
    a = build.data(shape)

    def end():
        if build.chance(0.6) or axis == a.rank:
            return None
        if build.chance(0.4):
            return build.scalar()
        own = tuple(build.between(0, 3) if i == axis % a.rank else n for i, n in enumerate(shape))
        return build.data(own, a.dtype if build.chance(0.7) else None)

    ends = [end(), end()]
    # The model of bfloat16 rounds once, and diff once for each order. NumPy's float16 checks the higher ones.
    has_bfloat16 = any(getattr(each, "dtype", None) == "bfloat16" for each in (a, *ends))
    return a.then("diff", *ends, n=build.pick([0, 1, 1] if has_bfloat16 else [0, 1, 1, 1, 2, 3, 6]), axis=axis)
