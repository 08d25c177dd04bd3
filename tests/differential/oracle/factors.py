"""QR, singular values and eigenvalues. Vectors are judged by residual and orthogonality, and never compared."""

import math

import numpy as np

from oracle.expected import DOUBLE, Expected, Outcome, in_double, judged, ulp
from oracle.matrices import Matrices, adjoint, hermitian, norm, require


def qr(a, mode):
    m = Matrices(a)
    inner = m.rows if mode == "complete" else m.shorter

    def judge(q, r):
        require("the lower triangle of r", norm(np.tril(r, -1)), 0, m.finite)
        m.require_orthonormal("q", q)
        errors, bounds = norm(in_double(q) @ r - m.values, -2), m.rounding * norm(m.values, -2) + m.limits.tiny
        require("the error of a column of q r", errors, bounds, m.finite[..., None])
        m.require_nan_to_spread(np.concat([q.mT.reshape(*m.stack, 1, -1), r.reshape(*m.stack, 1, -1)], -1))

    results = [m.result(m.rows, inner), m.result(inner, m.columns)]
    return Outcome(results, judge if a.size else lambda q, _: m.require_orthonormal("q", q), not m.finite.all())


def singular_values(m):
    m.require_finite()
    tolerance = m.rounding * m.largest[..., None] + m.limits.tiny
    return Expected(m.singular_values.astype(m.limits.dtype), tolerance, signed_zeros=False)


def require_singular_vectors(m, u, s, vh):
    m.require_orthonormal("u", u)
    m.require_orthonormal("v", adjoint(vh))
    require("the rise between singular values", np.diff(s, append=0), 0)


def svd(a, full_matrices):
    m = Matrices(a)
    left, right = (m.rows, m.columns) if full_matrices else (m.shorter, m.shorter)

    def judge(u, s, vh):
        require_singular_vectors(m, u, s, vh)
        product = in_double(u[..., : m.shorter]) * s[..., None, :] @ vh[..., : m.shorter, :]
        m.require_near("the error of u s vh", product - m.values)

    return Outcome([m.result(m.rows, left), singular_values(m), m.result(right, m.columns)], judge)


def svd_compressed(a, k, n_power_iter, n_oversamples, seed):
    """The factors are exact for the projection onto u, and with some spare directions that is nearly the best."""
    m = Matrices(a)
    m.require_finite()
    if m.stack or not 1 <= k <= m.shorter:
        raise ValueError("this is not one matrix with k singular values")

    def judge(u, s, vh):
        require_singular_vectors(m, u, s, vh)
        m.require_near("the error of the projection", adjoint(u) @ m.values - s[:, None] * in_double(vh))
        if n_oversamples >= 10:
            best = norm(m.singular_values[k:], -1)
            bound = (1.5 if n_power_iter else 4) * best + 10 * m.rounding * m.size
            require("the error of u s vh", norm(in_double(u) * s @ vh - m.values), bound)

    return Outcome([m.result(m.rows, k), m.result(k, real=True), m.result(k, m.columns)], judge)


def matrix_norm(a, ord, keepdims):
    m = Matrices(a)
    by_svd = ord in ("nuc", 2, -2)
    if by_svd:
        m.require_finite()
    exact = np.asarray(np.linalg.matrix_norm(in_double(a), ord=ord, keepdims=keepdims))
    values = exact.astype(m.limits.dtype)
    if by_svd:
        tolerance = (m.rounding * m.largest * (m.shorter if ord == "nuc" else 1)).reshape(exact.shape)
    else:
        tolerance = (m.rows * m.columns + 4) * DOUBLE.eps * exact + (ord == "fro") * math.sqrt(DOUBLE.tiny)
    return Expected(values, tolerance + ulp(values), signed_zeros=False)


def eigvalsh(a):
    m = Matrices(hermitian(a) if Matrices(a, square=True).rows else a, dtype=Matrices(a).dtype)
    m.require_finite()
    values = np.linalg.eigvalsh(m.values).astype(m.limits.dtype)
    return Expected(values, m.rounding * m.size[..., None] + m.limits.tiny, signed_zeros=False)


def eigh(a):
    expected = eigvalsh(a)
    m = Matrices(hermitian(a), dtype=Matrices(a).dtype)

    def judge(values, vectors):
        require("the fall between eigenvalues", -np.diff(values), 0)
        m.require_orthonormal("the eigenvectors", vectors)
        m.require_near("the residual", m.values @ vectors - in_double(vectors) * values[..., None, :])

    return Outcome([expected, m.result(m.rows, m.rows)], judge)


def general_eigenvalues(a, wants_vectors):
    """Each eigenvalue must be one of a nearby matrix, and by Bauer and Fike's bound none may be missing."""
    m = Matrices(a, square=True)
    m.require_finite()
    dtype = np.result_type(m.dtype, 1j)

    def judge(values, vectors=None):
        if a.size == 0:
            return
        bound = m.rounding * m.size[..., None] + m.limits.tiny
        require("the error of the trace", abs(in_double(values).sum(-1) - np.linalg.trace(m.values)), bound[..., 0] * 4)
        own_values, own_vectors = np.linalg.eig(m.values)
        distances = abs(own_values[..., :, None] - values[..., None, :]).min(-1)
        reach = np.nan_to_num(np.linalg.cond(own_vectors), nan=np.inf)[..., None] * bound * m.rows
        require("the distance to one of NumPy's eigenvalues", distances, reach)
        if vectors is None:
            shifted = m.values[..., None, :, :] - values[..., :: m.rows // 4 + 1, None, None] * np.eye(m.rows)
            require("the distance to a matrix with this eigenvalue", np.linalg.svdvals(shifted)[..., -1], bound)
            return
        require("the error of a vector's length", abs(norm(vectors, -2) - 1), m.rounding)
        require("the residual", norm(m.values @ vectors - in_double(vectors) * values[..., None, :], -2), bound)

    return Outcome([judged(a.shape[:-1], dtype), judged(a.shape, dtype)][: 1 + wants_vectors], judge)


MODELS = {
    "qr": qr,
    "svd": svd,
    "svdvals": lambda a: singular_values(Matrices(a)),
    "svd_compressed": svd_compressed,
    "matrix_norm": matrix_norm,
    "eigvalsh": eigvalsh,
    "eigh": eigh,
    "eigvals": lambda a: general_eigenvalues(a, False),
    "eig": lambda a: general_eigenvalues(a, True),
}
