"""Programs that sum products."""

import dtypes


def operand(build, shape, dtype):
    """Half are small whole numbers, for which the oracle allows no rounding."""
    dtype = dtype if build.chance(0.8) else build.any_dtype()
    if build.chance(0.5):
        return build.input(tuple(shape), dtype)

    def whole(shape, _):
        real, imaginary = (build.numbers.integers(-2, 3, shape) for _ in range(2))
        return real + 1j * imaginary if dtype in dtypes.COMPLEXES else real

    return build.input(tuple(shape), dtype, whole)


def lengths(build, count):
    """In a long case, one of them is."""
    own = [build.weighted({0: 1, 1: 3, build.between(2, 5): 20}) for _ in range(count)]
    if own and build.is_long and build.chance(0.5):
        own = [min(length, 2) for length in own]
        own[build.random.randrange(count)] = build.between(100, 5000 if count < 4 else 500)
    return own


def contraction(build):
    build.maybe_used(build.pick([einsum, einsum, einsum, tensordot, vectors, covariance])(build, build.any_dtype()))


def einsum(build, dtype):
    """With diagonals, ellipses, axes of length 1 that broadcast, and implied results."""
    letters = build.random.sample("abcijkAZ", build.between(1, 5))
    length_of = dict(zip(letters, lengths(build, len(letters)), strict=True))
    stack = build.pick([(2,), (3, 2), ()]) if build.chance(0.25) else None
    terms, operands = [], []
    for _ in range(build.pick([1, 2, 2, 2, 3, 4])):
        own = build.random.sample(letters, build.between(0, min(len(letters), 3)))
        if own and length_of[own[0]] < 9 and build.chance(0.15):
            own.insert(build.between(1, len(own)), own[0])
        shape = [1 if own.count(each) == 1 and build.chance(0.05) else length_of[each] + build.errs() for each in own]
        if stack is not None and build.chance(0.7):
            place = build.between(0, len(own))
            shape[place:place] = [build.pick([n, n, 1]) for n in stack[build.between(0, 1) :]]
            own.insert(place, "...")
        terms.append("".join(own))
        operands.append(operand(build, shape, dtype))
    subscripts = build.pick([",", ", "]).join(terms)
    if build.chance(0.75):
        used = [each for each in letters if each in subscripts or build.errs()]
        result = build.random.sample(used, build.between(0, len(used)))
        if "..." in subscripts and not build.errs():
            result.insert(build.between(0, len(result)), "...")
        subscripts += "->" + "".join(result)
    return operands[0].then("einsum", *operands[1:], subscripts=subscripts)


def tensordot(build, dtype):
    count, left, right = build.between(0, 2), build.between(0, 2), build.between(0, 2)
    own = lengths(build, left + count + right)
    shapes = [own[: left + count], own[left:]]
    axes = count
    if build.chance(0.6):
        orders = [build.random.sample(range(len(shape)), len(shape)) for shape in shapes]
        shapes = [[shape[axis] for axis in order] for shape, order in zip(shapes, orders, strict=True)]
        axes = [[orders[0].index(left + i) for i in range(count)], [orders[1].index(i) for i in range(count)]]
        axes[1] = [axis - build.pick([0, len(shapes[1])]) for axis in axes[1]]
    return operand(build, shapes[0], dtype).then("tensordot", operand(build, shapes[1], dtype), axes=axes)


def vectors(build, dtype):
    name = build.pick(["vecdot", "vecdot", "cross", "outer"])
    shape = lengths(build, build.between(1, 3))
    if name == "outer":
        return operand(build, shape, dtype).then(name, operand(build, build.short_shape((0, 1)), dtype))
    axis = -build.between(1, len(shape))
    shape[axis] = 3 if name == "cross" and not build.errs() else shape[axis]
    other = [n if i == axis or build.chance(0.8) else 1 for i, n in enumerate(shape, -len(shape))]
    other = other[build.between(0, len(shape) + axis) :]
    a, b = build.random.sample([operand(build, shape, dtype), operand(build, other, dtype)], 2)
    return a.then(name, b, axis=axis)


def covariance(build, dtype):
    observations = build.long_length() // 2 if build.is_long else build.short_length()
    shape = (observations,) if build.chance(0.2) else (min(build.short_length(), 6), observations)
    rowvar = build.chance(0.5)
    a = build.input(shape if rowvar else shape[::-1], dtype)
    return a.then(build.pick(["cov", "corrcoef"]), rowvar=rowvar, ddof=build.pick([1, 1, 0, 3]))
