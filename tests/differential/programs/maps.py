"""Elementwise programs whose values have several readers."""

import dtypes
from calls import COMPARISONS

from programs import reductions


def shared(build, a):
    """A random graph. Its reads reach far back, so many values are alive at once, and some are read shifted."""
    values = [a, *(build.like(a) for _ in range(build.pick([0, 1, 2, 2, 12 if a.size < 1000 else 3])))]
    for _ in range(build.between(3, 14)):
        x, y = build.pick(values[-3:]), build.pick(values)
        match build.between(0, 7):
            case 0 | 1:
                values.append(build.mapped(x))
            case 2:
                values.append(x.then(build.pick(COMPARISONS), y).then("where", build.pick(values), x))
            case 3:
                values.append(build.combined(x, build.moved(y)))
            case _:
                values.append(build.combined(x, y))
    total = values[-1]
    for value in build.random.sample(values, min(len(values), build.pick([0, 3, len(values)]))):
        total = total + value
    return total


def iterated(build, a):
    """Hundreds of calls. Each map keeps its values finite and apart, so that a fault in any round shows at the end."""
    return build.pick([escape_time, coupled_maps, many_alive] if a.is_inexact else [hash_rounds, many_alive])(build, a)


def escape_time(build, a):
    cr, ci = a * 0.4, build.like(a) * 0.4
    x, y, n = cr, ci, a.then("zeros_like", dtype=build.pick(["int32", "uint8", "float32"]))
    for _ in range(build.between(6, 22)):
        inside = x * x + y * y < 4
        x, y, n = inside.then("where", x * x - y * y + cr, x), inside.then("where", 2 * x * y + ci, y), n + inside
    return n


def coupled_maps(build, a):
    x, y = a, build.like(a)
    function, moves = build.pick(["sin", "cos", "tanh"]), build.chance(0.3)
    for count in range(build.between(20, 70)):
        y = y + x.then(function) * (1 + count / 64)  # every round has a constant of its own
        x = x - (build.moved(y) if moves and count % 16 == 7 else y) * 0.3
    return x


def hash_rounds(build, a):
    x = a.then("astype", dtype="uint8") if a.dtype == "bool" else a
    for count in range(build.between(25, 100)):
        x = x.then("^", x.then(">>", 3)) * (2 * (count % 60) + 3) + a
    return x


def many_alive(build, a):
    """The second loop reads all values of the first in reverse, as a gradient does."""
    values = [a]
    for _ in range(build.between(30, 80)):
        values.append(values[-1] * (-0.99 if a.is_inexact else build.factor(a)) + a)
    total = a
    for value in reversed(values):
        total = total + value
    return total


def several_results(build, a):
    """Results of different dtypes and shapes, from the same inputs and the same intermediate value."""
    b = build.like(a)
    sources = [a, b, *[build.mapped(build.combined(a, b))] * 3]
    for _ in range(build.between(2, 6)):
        x = build.pick(sources)
        match build.between(0, 7):
            case 0:
                result = x.then(build.pick(COMPARISONS), build.pick([a, b]))
            case 1:
                result = x.then("astype", dtype=build.pick(dtypes.ALL))
            case 2:
                result = build.mapped(x[build.region(x.shape)])
            case 3:
                result = reductions.reduced(build, x, reductions.some_axes(build, x), build.chance(0.5))
            case 4:
                result = build.moved(x)
            case 5:
                result = build.mapped(x.then("T") if build.chance(0.5) else x[None])
            case _:
                result = build.combined(x, build.pick(sources))
                sources.append(result)
    return result
