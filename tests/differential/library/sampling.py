"""Programs that draw random arrays."""

import math

import dtypes
import numpy as np
from calls import Call
from driver import Mismatch


def draw(build):
    """The same seed must give the same values in other chunks."""
    shape = build.lines()[0]
    name, operands, options = build.pick([real_draw, choice, choice, permutation])(build, shape)
    options["seed"] = build.between(0, 2**40)
    if name == "permutation_of_rows":
        first = build.run(Call(name, *operands, **options))
        second = operands[0].then("rechunk", chunks=build.new_chunks(shape)).then(name, **options)
    else:
        own = options.get("shape", (options.get("count"),))
        # The chunks of a choice of rows are those of its indexes.
        chunked = [{"chunks": build.new_chunks(own)} if not operands else {} for _ in range(2)]
        first, second = (build.run(Call(name, *operands, **options, **chunks)) for chunks in chunked)
    if not np.array_equal(first.values, second.values, equal_nan=True):
        raise Mismatch(f"{first} and {second} differ")


def real_draw(build, shape):
    dtype = build.any_dtype() if build.errs() else build.pick([None, *dtypes.FLOATS, *dtypes.HALVES])
    low, high = build.pick([(0.0, 1.0), (-1.0, 0.0), (0.5, 0.75), (-3.0, 100.0)])
    name, options = build.pick(
        [
            ("normal", {"mean": low, "stddev": high - low}),
            ("uniform", {"low": low, "high": high}),
            ("exponential", {"scale": -1.0 if build.errs() else high - low}),
        ]
    )
    return name, [], options | {"shape": shape, "dtype": dtype}


def choice(build, shape):
    size, replace = math.prod(shape), build.chance(0.5)
    count = build.pick([1, 3, 50, 6000]) if replace else size + build.pick([0, 1, size + 2, 9000]) - build.errs()
    count, p = max(count, 0), None
    if count and build.chance(0.5):
        weights = build.numbers.random(count) ** build.pick([1, 9])
        weights[1 :: build.pick([3, count + 1])] *= 0
        p = build.given(weights / weights.sum() * (2 if build.errs() else 1), build.pick(dtypes.FLOATS))
    options = {"shape": shape, "replace": replace, "p": p}
    if max(size, count) < 10_000 and build.chance(0.3):
        return "choice_of_rows", [build.data((count, *build.pick([(), (2,)])))], options
    return "choice", [], options | {"count": count}


def permutation(build, shape):
    if shape and build.chance(0.5):
        return "permutation_of_rows", [build.data(shape)], {}
    return "permutation", [], {"count": math.prod(shape), "dtype": build.pick([None, None, *dtypes.INTEGERS])}
