"""Programs that factorise matrices.

A square matrix of over 256 elements in small chunks has several panels, and a tall one of over 4,096 is spread over
the workers. Its condition then decides between the two ways of QR.
"""

import math

import dtypes
import numpy as np


def matrix_dtype(build):
    return build.pick(dtypes.FLOATS + dtypes.COMPLEXES) if build.chance(0.85) else build.pick(dtypes.ALL)


def stack_shape(build):
    if build.is_long:
        return build.weighted({(): 17, (2,): 2, (2, 1): 1})
    return build.weighted({(): 10, (1,): 1, (3,): 4, (2, 3): 2, (0,): 0.5, (build.between(20, 90),): 1})


def square_shape(build, most=90):
    size = build.between(17, most if build.chance(0.3) else 40) if build.is_long else min(build.short_length(), 12)
    return (*stack_shape(build), size, size + build.errs())


def any_shape(build):
    """Tall, wide, or nearly square."""
    if not build.is_long:
        sides = [build.short_length(), build.short_length()]
    elif build.chance(0.15):
        sides = [build.between(40, 110), build.between(40, 80)]
    else:
        columns = build.weighted({1: 1, build.between(2, 8): 8, build.between(9, 40): 4, build.between(65, 75): 1})
        sides = [max(build.between(4200, 20_000) // columns, 2 * columns + build.between(0, 50)), columns]
    return (*stack_shape(build), *(sides if build.chance(0.7) else sides[::-1]))


def gaussian(build, shape, dtype):
    values = build.numbers.normal(size=shape)
    return values + 1j * build.numbers.normal(size=shape) if dtype in dtypes.COMPLEXES else values


def spectrum(build, count, dtype):
    """Singular values for a condition from 1 to beyond the precision, with ties, or with zeros."""
    digits = 16 if dtype in ("float64", "complex128") else 7
    match build.between(0, 5):
        case 0:
            return np.ones(count)
        case 1:
            return np.where(np.arange(count) < build.between(0, count), build.numbers.uniform(1, 3, count), 0)
        case 2:
            return np.where(np.arange(count) < count - 1, 1, 10 ** -build.random.uniform(0, digits))
    return np.logspace(0, -digits * build.pick([0.1, 0.3, build.random.uniform(0.4, 0.6), 0.8, 1.1]), count)


def matrix_values(build, shape, dtype, graded=True):
    *stack, rows, columns = shape
    shorter = min(rows, columns)
    if dtype not in dtypes.INEXACT or shorter == 0:
        return build.numbers.integers(0 if dtype[0] in "ub" else -5, 2 if dtype == "bool" else 6, shape)
    values = gaussian(build, shape, dtype)
    match build.between(0, 9):
        case 0 | 1 | 2 | 3:
            u, v = (np.linalg.qr(gaussian(build, (*stack, n, shorter), dtype)).Q for n in (rows, columns))
            values = u * spectrum(build, shorter, dtype) @ v.mT
        case 4 if graded:  # rows or columns of very different sizes
            values *= 10 ** build.numbers.uniform(-3, 3, build.pick([(rows, 1), (columns,)]))
        case 5:  # every pivot is far from the diagonal
            values = values * build.pick([0, 1e-3]) + np.eye(rows, columns)[build.numbers.permutation(rows)]
        case 6:  # a column of zeros, or a copy
            values[..., build.random.randrange(columns)] = values[..., 0] * build.pick([0, 1])
        case 7:  # whole chunks of zeros
            values[..., : build.between(0, rows), :] = 0
    return values


def spoiled(build, values, dtype):
    """At times so large or small that the squares leave the range, or with a NaN or an infinity."""
    if dtype in dtypes.FLOATS + dtypes.COMPLEXES and build.chance(0.08):
        values = values * (1e160 if np.finfo(dtype).bits == 64 else 1e20) ** build.pick([1, -1])
    if dtype in dtypes.INEXACT and values.size and build.chance(0.04):
        values = values + 0.0
        values.flat[build.random.randrange(values.size)] = build.pick([math.nan, math.nan, math.inf])
    return values


def stored(build, values, dtype):
    if build.chance(0.1):
        return build.given(values.mT, dtype).then("matrix_transpose")
    return build.given(values, dtype)


def matrix(build, shape):
    dtype = matrix_dtype(build)
    return stored(build, spoiled(build, matrix_values(build, shape, dtype), dtype), dtype)


def with_other_triangle_spoiled(build, values, dtype, lower):
    """That triangle must not be read."""
    if build.chance(0.5):
        return values
    unread = np.triu(np.ones(values.shape[-2:], bool), 1) if lower else np.tril(np.ones(values.shape[-2:], bool), -1)
    return np.where(unread, math.nan if dtype in dtypes.INEXACT else 1, values)


def sides_for(build, a, most=40):
    rows = a.shape[-2] + build.errs()
    stack = build.pick([a.shape[:-2], a.shape[:-2], (), (2,) if a.rank == 2 else (1,)])
    shape = (rows,) if build.chance(0.3) else (*stack, rows, build.pick([1, 2, 3, build.between(0, most)]))
    dtype = a.dtype if build.chance(0.8) else matrix_dtype(build)
    return build.given(gaussian(build, shape, dtype) * 3, dtype if dtype[0] != "u" else "int8")


def cholesky(build):
    shape, dtype, upper = square_shape(build), matrix_dtype(build), build.chance(0.4)
    size = shape[-2]
    if dtype in dtypes.INEXACT and size and build.chance(0.5):
        q = np.linalg.qr(gaussian(build, (*shape[:-1], size), dtype)).Q
        values = q * spectrum(build, size, dtype) @ q.conj().mT
    else:
        root = gaussian(build, (*shape[:-1], size), dtype) / 3
        values = root @ root.conj().mT + np.eye(size) * (size + 1)
    if values.size and build.chance(0.08):  # indefinite, which shows in one panel of one matrix
        place = build.random.randrange(size)
        values.reshape(-1, size, size)[-1, place, place] = -1
    values = with_other_triangle_spoiled(build, spoiled(build, values, dtype), dtype, not upper)
    a = stored(build, values, dtype if dtype[0] != "u" else "int32")
    factor = a.then("cholesky", upper=upper)
    if build.chance(0.3):
        factor.then("solve_triangular", sides_for(build, a), lower=not upper, unit_diagonal=False)


def solve(build):
    shape = square_shape(build)
    if build.chance(0.25):
        dtype, lower = matrix_dtype(build), build.chance(0.5)
        values = gaussian(build, shape, dtype) * build.pick([1, 0.1]) + np.eye(*shape[-2:]) * build.pick([0, 4, 4])
        values = with_other_triangle_spoiled(build, spoiled(build, values, dtype), dtype, lower)
        a = stored(build, values, dtype if dtype[0] != "u" else "int32")
        return a.then("solve_triangular", sides_for(build, a), lower=lower, unit_diagonal=build.chance(0.3))
    a = matrix(build, shape)
    name = build.pick(["solve", "solve", "solve", "inv", "det", "slogdet", "matrix_power"])
    if name == "matrix_power":
        return a.then(name, exponent=build.between(-3, 6))
    return a.then(name, *([sides_for(build, a)] if name == "solve" else []))


def may_be_square(build, a):
    """Whether the longer side is short enough for a square factor."""
    return max(a.shape[-2:]) <= 200 and build.chance(0.4)


def qr(build):
    a = matrix(build, any_shape(build))
    q, r = a.then("qr", mode="complete" if may_be_square(build, a) else "reduced")
    if build.chance(0.2):
        build.maybe_used(build.pick([q, r]))


def svd(build):
    a = matrix(build, any_shape(build))
    match build.between(0, 5):
        case 0:
            a.then("svdvals")
        case 1:
            ord = build.pick(["fro", "nuc", 1.0, -1.0, 2.0, -2.0, math.inf, -math.inf])
            a.then("matrix_norm", ord=ord, keepdims=build.chance(0.3))
        case 2 if a.rank == 2:
            options = {"n_power_iter": build.pick([0, 1, 2]), "n_oversamples": build.pick([0, 3, 10, 10])}
            a.then("svd_compressed", k=build.between(1, max(min(*a.shape, 9), 1)), seed=build.between(0, 99), **options)
        case _:
            a.then("svd", full_matrices=may_be_square(build, a))


def least_squares(build):
    a = matrix(build, any_shape(build))
    rtol = build.pick([None, None, 1e-3, 0.3])
    if rtol and build.chance(0.2):
        rtol = build.given(np.full(a.shape[:-2], rtol))
    name = build.pick(["lstsq", "lstsq", "pinv", "matrix_rank"])
    a.then(name, *([sides_for(build, a, most=4)] if name == "lstsq" else []), rtol=rtol)


def eigen(build):
    shape = square_shape(build, most=70)
    name = build.pick(["eigh", "eigh", "eigvalsh", "eig", "eig", "eigvals"])
    dtype = matrix_dtype(build)
    # geev balances a graded matrix, and its residual is then small only for the balanced one.
    values = matrix_values(build, shape, dtype, graded=name.endswith("h"))
    if name.endswith("h"):
        values = values @ values.conj().mT if build.chance(0.4) and dtype in dtypes.INEXACT else values
        values = with_other_triangle_spoiled(build, values, dtype, lower=True)
    stored(build, spoiled(build, values, dtype), dtype).then(name)
