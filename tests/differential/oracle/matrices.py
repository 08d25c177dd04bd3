"""A stack of matrices, and the measures by which its factors are judged. They are computed in double precision."""

import functools
import math

import numpy as np
from driver import Mismatch

from oracle.expected import in_double, is_inexact, judged


def factorised_as(a):
    return np.result_type(a, np.float32) if is_inexact(a) else np.dtype(np.float64)


def norm(values, axis=(-2, -1)):
    """Frobenius's, without overflow."""
    sizes = abs(in_double(values))
    largest = np.max(sizes, axis, keepdims=True, initial=1e-300)
    return np.sqrt(np.sum((sizes / largest) ** 2, axis)) * np.squeeze(largest, axis)


def adjoint(a):
    return in_double(a).conj().mT


def hermitian(a):
    """The matrices that the lower triangles stand for."""
    return np.tril(a, -1) + np.tril(a, -1).conj().mT + np.triu(np.tril(a.real))


def require(what, error, bound, where=True):
    error, bound, where = np.broadcast_arrays(error, bound, where)
    if (wrong := ~(error <= bound) & where).any():
        at = tuple(np.argwhere(wrong)[0].tolist())
        raise Mismatch(f"{what} is {error[at]:.3g} at {at}, but may be {bound[at]:.3g}")


class Matrices:
    """Those of the stack that hold NaN or infinity are replaced, and `finite` tells which are left to judge."""

    def __init__(self, a, square=False, dtype=None):
        if a.ndim < 2 or (square and a.shape[-1] != a.shape[-2]):
            raise ValueError("the shape is not that of such matrices")
        self.dtype = factorised_as(a) if dtype is None else dtype
        self.limits = np.finfo(self.dtype)
        self.stack, (self.rows, self.columns) = a.shape[:-2], a.shape[-2:]
        self.shorter = min(self.rows, self.columns)
        self.finite = np.isfinite(a).all((-2, -1))
        self.has_nan = np.isnan(a).any((-2, -1))
        self.values = np.where(self.finite[..., None, None], in_double(a), np.eye(self.rows, self.columns))
        self.size = norm(self.values)
        # Relative to the size. LAPACK's iterations stop at about 50 eps, and the errors of long sums walk at random.
        self.rounding = float(self.limits.eps) * (64 + 2 * self.shorter + 2 * math.sqrt(max(self.rows, self.columns)))

    @functools.cached_property
    def singular_values(self):
        return np.linalg.svdvals(self.values)

    @property
    def largest(self):
        return np.max(self.singular_values, -1, initial=0)

    @property
    def condition(self):
        return np.nan_to_num(self.largest / np.min(self.singular_values, -1, initial=np.inf), nan=np.inf)

    def result(self, *shape, real=False):
        return judged((*self.stack, *shape), self.limits.dtype if real else self.dtype)

    def require_finite(self):
        if not self.finite.all():
            raise ValueError("a matrix holds NaN or infinity")

    def require_near(self, what, difference):
        require(what, norm(difference), self.rounding * self.size + self.limits.tiny, self.finite)

    def require_orthonormal(self, what, columns):
        count = columns.shape[-1]
        distance = norm(adjoint(columns) @ columns - np.eye(count))
        require(f"the distance of {what} from orthonormal", distance, self.rounding * math.sqrt(count), self.finite)

    def require_nan_to_spread(self, result):
        if result.size:
            lost = self.has_nan & np.isfinite(result).all((-2, -1))
            require("the number of results that have lost the NaN of their matrix", lost.sum(), 0)
