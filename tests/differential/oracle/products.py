"""Sums of products."""

import functools

import numpy as np

from oracle.expected import DOUBLE, Expected, Specials, finite_sizes, in_double, is_inexact


def product(function, *operands, bound=None, count=None, reorders=False):
    """`bound` is the function with every term added, and `count` the number of terms in each sum."""
    plain = np.asarray(function(*operands))
    if not is_inexact(plain):
        return Expected(plain)
    is_complex = plain.dtype.kind == "c"
    # Long doubles keep NumPy away from BLAS, whose short cuts can lose the NaN of 0 times infinity.
    operands = [each.astype(plain.dtype).astype(np.clongdouble if is_complex else np.longdouble) for each in operands]
    bound, limits = bound or function, np.finfo(plain.dtype)
    count = bound(*(np.ones(each.shape) for each in operands)) if count is None else count
    sizes = [finite_sizes(each) * (2 if is_complex else 1) for each in operands]
    total = bound(*sizes)
    tolerance = (count + len(operands)) * (limits.eps * total + limits.smallest_subnormal)
    if all(np.array_equal(each, np.rint(each)) for each in operands):
        # Small whole numbers add up exactly in any order, so one term that is missing from a long sum shows.
        tolerance = np.where(total <= 1 / limits.eps, 0, tolerance)
    undefined = total > limits.max
    if reorders:  # a partial result may leave the range that the whole keeps
        undefined = bound(*(np.maximum(each, 1) for each in sizes)) > limits.max
        tolerance = tolerance + count * limits.smallest_subnormal * bound(*(np.maximum(each, 1) for each in sizes))
    specials = Specials.ALL if is_complex or reorders else Specials.BY_PARTS
    return Expected(np.asarray(function(*operands)).astype(plain.dtype), tolerance, undefined, False, specials)


def matrix_product(function, a, b):
    return product(function, a, b, count=a.shape[-1] if a.shape else 1)


def cross(a, b, axis):
    def bound(x, y):
        x, y = np.moveaxis(x, axis, -1), np.moveaxis(y, axis, -1)
        return np.moveaxis(np.roll(x, 1, -1) * np.roll(y, -1, -1) + np.roll(x, -1, -1) * np.roll(y, 1, -1), -1, axis)

    return product(functools.partial(np.linalg.cross, axis=axis), a, b, bound=bound)


def einsum(*operands, subscripts):
    """np.einsum returns a view of a single operand, and picks no common dtype for it."""
    dtype = np.result_type(*operands)
    return product(functools.partial(np.einsum, subscripts), *(each.astype(dtype) for each in operands), reorders=True)


def covariance(function, a, rowvar, ddof):
    if a.ndim > 2:
        raise ValueError("the array has too many axes")
    table = in_double(np.atleast_2d(a if rowvar else a.T))
    variables, count = table.shape
    if variables == 0:
        return np.zeros((0, 0), table.dtype)
    deviations = np.std(table, 1)
    rounding = 4 * (count + 2) * DOUBLE.eps
    drift = rounding * np.max(abs(table), 1, initial=0)  # of the means
    values = np.atleast_2d(np.cov(table, ddof=ddof))
    scale = count / np.float64(max(count - ddof, 0))
    tolerance = (rounding * np.outer(deviations, deviations) + np.outer(drift, drift)) * scale + DOUBLE.tiny
    sizes = np.sum(finite_sizes(table) ** 2, 1)
    doubtful = sizes > DOUBLE.max / 16
    if function is np.corrcoef:
        values = np.atleast_2d(np.corrcoef(table)) * (1 if count > ddof else np.nan)
        doubtful |= (deviations < 100 * drift) | (deviations**2 < DOUBLE.tiny / DOUBLE.eps) & (sizes > 0)
        tolerance = 2 * rounding + 2 * np.add.outer(drift / deviations, drift / deviations) ** 2
    undefined = np.logical_or.outer(doubtful, doubtful)
    return Expected(values.squeeze(), tolerance.squeeze(), undefined.squeeze(), False, Specials.ALL)


MODELS = {
    "matmul": functools.partial(matrix_product, np.matmul),
    "dot": functools.partial(matrix_product, np.dot),
    "tensordot": lambda a, b, axes: product(functools.partial(np.tensordot, axes=axes), a, b),
    "vecdot": lambda a, b, axis: product(functools.partial(np.vecdot, axis=axis), a, b),
    "outer": functools.partial(product, np.outer),
    "cross": cross,
    "einsum": einsum,
    "cov": functools.partial(covariance, np.cov),
    "corrcoef": functools.partial(covariance, np.corrcoef),
}
