"""Linear systems, determinants and least squares."""

import numpy as np

from oracle.expected import Expected, Outcome, Specials, in_double, is_inexact, judged, ulp
from oracle.factors import singular_values
from oracle.matrices import Matrices, adjoint, factorised_as, hermitian, norm, require


def cholesky(a, upper):
    dtype = Matrices(a, square=True).dtype
    m = Matrices(hermitian(a.conj().mT if upper else a), dtype=dtype)
    least = np.min(np.linalg.eigvalsh(m.values), -1, initial=np.inf)
    if np.any(least <= -m.rounding * m.size):
        raise ValueError("a matrix is not positive definite")

    def judge(factor):
        lower = adjoint(factor) if upper else in_double(factor)
        diagonal = np.linalg.diagonal(lower)
        require("the other triangle", norm(np.triu(lower, 1)), 0, m.finite)
        require("the phase of the diagonal", abs(diagonal - abs(diagonal)), 0, m.finite[..., None])
        m.require_near("the error of the product", lower @ adjoint(lower) - m.values)
        m.require_nan_to_spread(factor)

    return Outcome([m.result(m.rows, m.rows)], judge, np.any((least < m.rounding * m.size) | ~m.finite))


def has_empty_line(m):
    return np.any((m.values == 0).all(-1) | (m.values == 0).all(-2), -1)


def solve(a, b, is_triangular=False):
    """Each column must solve a nearby system."""
    sides = b[:, None] if b.ndim == 1 else b
    m = Matrices(a, square=True, dtype=np.result_type(factorised_as(a), Matrices(sides).dtype))
    if sides.shape[-2] != m.rows:
        raise ValueError("the sides do not suit the matrices")
    shape = np.broadcast_shapes(m.stack, sides.shape[:-2]) + sides.shape[-2:]
    is_singular = (np.linalg.diagonal(m.values) == 0).any(-1) if is_triangular else has_empty_line(m)
    if np.prod(shape) and is_singular.any():
        raise ValueError("a matrix is singular")
    doubtful = m.condition * m.rounding > 1

    def judge(x):
        x = x.reshape(shape)
        residuals = norm(m.values @ x - sides, -2)
        bounds = m.rounding * (m.size[..., None] * (norm(x, -2) + m.limits.tiny) + norm(sides, -2))
        overflows = doubtful[..., None] & ~np.isfinite(x).all(-2)
        require("the residual", residuals, bounds, m.finite[..., None] & np.isfinite(sides).all(-2) & ~overflows)
        if not is_triangular and np.all(sides != 0):
            m.require_nan_to_spread(x)

    may_refuse = not m.finite.all() or (not is_triangular and doubtful.any())
    return Outcome([judged(shape[:-1] if b.ndim == 1 else shape, m.dtype)], judge, may_refuse)


def solve_triangular(a, b, lower, unit_diagonal):
    size = Matrices(a, square=True).rows
    triangle = np.tril(a) if lower else np.triu(a)
    return solve(np.where(np.eye(size, dtype=bool), True, triangle) if unit_diagonal else triangle, b, True)


def inv(a):
    m = Matrices(a, square=True)
    return solve(a, np.eye(m.rows, dtype=m.dtype))


def log_determinants(a):
    m = Matrices(a, square=True)
    sign, logarithm = np.linalg.slogdet(m.values)
    error = np.where(has_empty_line(m), 0, m.rounding * np.maximum(m.condition, 1))
    error = error + m.rounding * np.nan_to_num(abs(logarithm), posinf=0) * (m.limits.bits == 64)
    sign, logarithm = (np.where(m.has_nan, np.nan, each) for each in (sign, logarithm))
    return m, sign, logarithm, error, ~(error < 0.1) | ~m.finite


def slogdet(a):
    m, sign, logarithm, error, undefined = log_determinants(a)
    logarithm = logarithm.astype(m.limits.dtype)
    return [
        Expected(sign.astype(m.dtype), error, undefined, signed_zeros=False),
        Expected(logarithm, error + ulp(logarithm), undefined, signed_zeros=False),
    ]


def det(a):
    m, sign, logarithm, error, undefined = log_determinants(a)
    values = (sign * np.exp(logarithm)).astype(m.dtype)
    undefined |= abs(logarithm - np.log(m.limits.max)) < 1
    return Expected(values, 2 * error * abs(values) + ulp(values), undefined, False, Specials.ALL)


def matrix_power(a, exponent, eps=None):
    m = Matrices(a, square=True)
    if exponent == 0 or (exponent > 0 and not is_inexact(a)):
        return np.linalg.matrix_power(a, exponent)
    base, error, may_refuse = m.values, np.asarray(m.rounding + 2 * (eps or 0)), False
    if exponent < 0:
        may_refuse, error = inv(a).may_refuse, m.rounding * np.maximum(m.condition, 1)
        base = np.linalg.pinv(m.values, 0)
    exact = np.linalg.matrix_power(base, abs(exponent))
    largest = norm(np.linalg.matrix_power(abs(base), abs(exponent)))
    limits = np.finfo(np.float16) if eps == np.finfo(np.float16).eps else m.limits
    tolerance = 2 * abs(exponent) * (error * largest + limits.tiny * np.maximum(norm(base), 1) ** abs(exponent))
    undefined = ~m.finite | ~(error < 0.1) | ~(norm(base) ** abs(exponent) < limits.max)
    values = exact.astype(m.dtype if exponent < 0 else a.dtype)
    return Outcome([Expected(values, tolerance[..., None, None], undefined[..., None, None], False)], None, may_refuse)


class Truncated:
    """Matrices without their small singular values. Where one lies at the threshold, the rank is in doubt."""

    def __init__(self, m, rtol, eps):
        m.require_finite()
        rtol = max(m.rows, m.columns) * eps if rtol is None else rtol
        u, s, vh = np.linalg.svd(m.values, full_matrices=False)
        threshold, noise = (rtol * m.largest)[..., None], (m.rounding * m.largest)[..., None]
        counts = s > threshold
        in_doubt = np.any(abs(s - threshold) < noise, -1)
        self.rank = Expected(np.sum(counts, -1), undefined=in_doubt)
        gap = np.min(s, -1, initial=np.inf, where=counts) - np.max(s, -1, initial=0, where=~counts)
        self.condition = m.largest / gap
        self.is_clear = ~in_doubt & (self.condition * m.rounding < 0.1)
        self.inverse = adjoint(vh) * np.where(counts, 1 / s, 0)[..., None, :] @ adjoint(u)


def matrix_rank(a, rtol):
    m = Matrices(a)
    return Truncated(m, rtol, m.limits.eps).rank


def pinv(a, rtol):
    m = Matrices(a)
    cut = Truncated(m, rtol, m.limits.eps)
    tolerance = m.rounding * cut.condition * norm(cut.inverse)
    return Expected(cut.inverse.astype(m.dtype), tolerance[..., None, None], ~cut.is_clear[..., None, None], False)


def lstsq(a, b, rtol):
    """Unlike NumPy's, the residuals are there whatever the rank."""
    sides = in_double(b[:, None] if b.ndim == 1 else b)
    m = Matrices(a, dtype=np.result_type(factorised_as(a), factorised_as(b)))
    if Matrices(sides).rows != m.rows:
        raise ValueError("the sides do not suit the matrices")
    cut = Truncated(m, rtol, m.limits.eps)
    exact = cut.inverse @ sides
    size, condition = norm(cut.inverse)[..., None], cut.condition[..., None]
    errors = condition * (norm(exact, -2) + size * norm(sides - m.values @ exact, -2)) + size * norm(sides, -2)

    def judge(x, residuals, _rank, _values):
        x = x.reshape(exact.shape)
        require("the error of a solution", norm(x - exact, -2), m.rounding * errors, cut.is_clear[..., None])
        left = norm(sides - m.values @ x, -2)
        bounds = m.rounding * (m.size[..., None] * norm(x, -2) + norm(sides, -2)) + np.sqrt(m.limits.tiny)
        in_range = left + bounds < np.sqrt(m.limits.max)
        require("the error of a residual's root", abs(np.sqrt(in_double(residuals)) - left), bounds, in_range)

    solution = judged(exact.shape[:-1] if b.ndim == 1 else exact.shape, m.dtype)
    return Outcome([solution, judged(errors.shape, m.limits.dtype), cut.rank, singular_values(m)], judge)


MODELS = {
    function.__name__: function
    for function in (cholesky, solve, solve_triangular, inv, det, slogdet, matrix_power, matrix_rank, pinv, lstsq)
}
