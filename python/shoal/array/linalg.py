"""Linear algebra. The last two axes of an array are matrices, and any others make a stack of them.

What only the values show, such as a singular matrix, raises LinAlgError when the result is computed.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from shoal import _native
from shoal.array import _products
from shoal.array._ndarray import asarray, ndarray
from shoal.array._products import matmul, moved_last, tensordot, vecdot
from shoal.array._views import matrix_transpose

__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svd_compressed",
    "svdvals",
    "tensordot",
    "trace",
    "tsqr",
    "vecdot",
    "vector_norm",
]


class EigResult(NamedTuple):
    eigenvalues: ndarray
    eigenvectors: ndarray


class QRResult(NamedTuple):
    Q: ndarray
    R: ndarray


class SlogdetResult(NamedTuple):
    sign: ndarray
    logabsdet: ndarray


class SVDResult(NamedTuple):
    U: ndarray
    S: ndarray
    Vh: ndarray


def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> ndarray:
    """The cross products of vectors that have three elements along the axis."""
    return _products.cross(x1, x2, axis=axis)


def diagonal(x: Any, /, *, offset: int = 0) -> ndarray:
    """A read-only view of a diagonal of each matrix. Positive offsets lie above the main diagonal."""
    return _native.diagonal(asarray(x), offset)


def trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> ndarray:
    """The sum along a diagonal of each matrix."""
    return _products.trace(x, offset, -2, -1, dtype)


def outer(x1: Any, x2: Any, /) -> ndarray:
    """Each element of one vector times each of another, as a matrix."""
    x1, x2 = asarray(x1), asarray(x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"linalg.outer takes vectors, not shapes {x1.shape} and {x2.shape}")
    return _native.outer(x1, x2)


def matrix_power(a: Any, n: int) -> ndarray:
    """Each matrix multiplied by itself. A negative exponent inverts first."""
    return _native.matrix_power(a, n)


def multi_dot(arrays: Any) -> ndarray:
    """The product of a chain of matrices, with the cheapest pair first. The two at the ends may be vectors."""
    chain = [asarray(a) for a in arrays]
    if len(chain) < 2:
        raise ValueError("multi_dot takes at least two arrays")
    labels = [[place, place + 1] for place in range(len(chain))]
    labels[0], labels[-1] = labels[0][-chain[0].ndim :], labels[-1][: chain[-1].ndim]
    return _products.einsum(*(part for pair in zip(chain, labels, strict=True) for part in pair))


def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: float = 2) -> ndarray:
    """The norm of the vectors that these axes hold, by default all."""
    return _native.vector_norm(x, axis, keepdims, ord)


def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: float | str | None = "fro") -> ndarray:
    """The norm of each matrix: "fro", "nuc", or 1, 2 or infinity with either sign."""
    return _native.matrix_norm(x, keepdims, None if ord in ("fro", "nuc") else _numeric(ord), ord == "nuc")


def _numeric(order: float | str | None) -> float | None:
    if isinstance(order, str):
        raise ValueError(f"invalid norm order {order!r}")
    return order


def norm(x: Any, ord: float | str | None = None, axis: Any = None, keepdims: bool = False) -> ndarray:
    """A vector norm along one axis, or a matrix norm along two. By default it is the root of the sum of all squares."""
    if ord is None and axis is None:
        return _native.vector_norm(x, None, keepdims, 2)
    x = asarray(x)
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if len(axes) == 1:
        return _native.vector_norm(x, axes, keepdims, 2 if ord is None else _numeric(ord))
    if len(axes) != 2:
        raise ValueError(f"norm takes one axis or two, not {len(axes)}")
    norms = matrix_norm(moved_last(x, *axes), ord=ord)
    if not keepdims:
        return norms
    return _native.reshape(norms, [1 if i in axes or i - x.ndim in axes else n for i, n in enumerate(x.shape)])


def cond(x: Any, p: float | str | None = None) -> ndarray:
    """The condition number of each matrix. Norms other than 2 and -2 need a matrix that is not singular."""
    if p not in (None, 2, -2):
        return matrix_norm(x, ord=p) * matrix_norm(inv(x), ord=p)
    values = svdvals(x)
    ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    return _native.where(values[..., 0] == 0, np.inf, ratio)


def solve(a: Any, b: Any) -> ndarray:
    """The x for which a @ x is b. `b` is a vector only if it has one axis."""
    return _native.solve(a, b)


def solve_triangular(a: Any, b: Any, lower: bool = False, *, unit_diagonal: bool = False) -> ndarray:
    """As `solve`, reading only one triangle of `a`."""
    return _native.solve_triangular(a, b, lower, unit_diagonal)


def lstsq(a: Any, b: Any, rcond: float | None = None) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """The shortest x that minimises |a @ x - b|, the squared residuals, and the rank and singular values of `a`.

    The residuals are empty unless `a` is tall. They are given whatever its rank, which is not known yet.
    """
    a = asarray(a)
    if rcond is not None and rcond < 0:  # LAPACK takes that for the machine's precision.
        rcond = float(np.finfo(svdvals(a).dtype).eps)
    solution, residuals, rank, values = _native.lstsq(a, b, rcond)
    if a.ndim == 2:
        residuals = _native.reshape(residuals, -1)[: None if a.shape[0] > a.shape[1] else 0]
    return solution, residuals, rank, values


def inv(a: Any) -> ndarray:
    """The inverse of each matrix."""
    return _native.inv(a)


def _relative_tolerance(older: Any, rtol: Any) -> Any:
    if older is not None and rtol is not None:
        raise ValueError("give only one tolerance")
    return rtol if older is None else older


def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = None) -> ndarray:
    """The pseudo-inverse. Singular values count as zero up to `rtol` times the largest, as in `matrix_rank`."""
    return _native.pinv(a, _relative_tolerance(rcond, rtol))


def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> ndarray:
    """How many singular values exceed `tol`, or `rtol` times the largest: by default the longer side times eps."""
    a, tolerance = asarray(A), _relative_tolerance(tol, rtol)
    if a.ndim < 2:
        return _native.astype(_native.any(a, None, False), np.int64)
    if tol is None:
        return _native.matrix_rank(a, tolerance)
    return _native.count_nonzero(svdvals(a) > asarray(tolerance)[..., None], -1, False)


def det(a: Any) -> ndarray:
    """The determinant of each matrix."""
    return _native.det(a)


def slogdet(a: Any) -> SlogdetResult:
    """The sign of each determinant, and the logarithm of its absolute value."""
    return SlogdetResult(*_native.slogdet(a))


def cholesky(a: Any, /, *, upper: bool = False, lower: bool | None = None) -> ndarray:
    """The triangular factor of a positive definite matrix. By default it is the lower one, as in NumPy but not Dask."""
    if upper and lower:
        raise ValueError("cholesky gives either the upper factor or the lower")
    return _native.cholesky(a, upper if lower is None else not lower)


def qr(a: Any, mode: str = "reduced") -> Any:
    """Q and R. With "complete" Q is square, and with "r" the result is R alone."""
    if mode not in ("reduced", "complete", "r"):
        raise NotImplementedError(f"qr does not support the mode {mode!r}; it has reduced, complete and r")
    factors = QRResult(*_native.qr(a, mode == "complete"))
    return factors.R if mode == "r" else factors


def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """U, S and Vh, or S alone. Only the thin form, full_matrices=False, is spread over the workers, as Dask's is."""
    return SVDResult(*_native.svd(a, full_matrices)) if compute_uv else svdvals(a)


def svdvals(x: Any, /) -> ndarray:
    """The singular values of each matrix, in descending order."""
    return _native.svdvals(x)


def tsqr(data: Any, compute_svd: bool = False) -> Any:
    """Dask's name for the reduced `qr`, or the thin `svd`, of a tall matrix."""
    return svd(data, full_matrices=False) if compute_svd else qr(data)


def svd_compressed(
    a: Any,
    k: int,
    iterator: str = "QR",
    n_power_iter: int = 2,
    n_oversamples: int = 10,
    seed: int | None = None,
    compute: bool = False,
    coerce_signs: bool = True,
) -> SVDResult:
    """An estimate of the `k` largest singular values and their vectors, by random projection.

    With `coerce_signs`, no row of Vh has a negative sum. `iterator` and `compute` have no effect.
    """
    u, s, vh = _native.svd_compressed(a, k, n_power_iter, n_oversamples, seed or 0)
    if coerce_signs:
        is_flipped = _native.real(_native.sum(vh, 1, False)) < 0
        u, vh = (
            _native.where(is_flipped, _native.negative(u), u),
            _native.where(is_flipped[:, None], _native.negative(vh), vh),
        )
    return SVDResult(u, s, vh)


def _as_lower(a: Any, triangle: str) -> Any:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    return a if triangle.upper() == "L" else _native.conj(matrix_transpose(a))


def eigh(a: Any, UPLO: str = "L") -> EigResult:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors in columns. Only one triangle is read."""
    return EigResult(*_native.eigh(_as_lower(a, UPLO)))


def eigvalsh(a: Any, UPLO: str = "L") -> ndarray:
    """The ascending eigenvalues of a Hermitian matrix. Only one triangle is read."""
    return _native.eigvalsh(_as_lower(a, UPLO))


def eig(a: Any) -> EigResult:
    """The eigenvalues of a square matrix, and its eigenvectors in columns. Both are always complex."""
    return EigResult(*_native.eig(a))


def eigvals(a: Any) -> ndarray:
    """The eigenvalues of a square matrix, which are always complex."""
    return _native.eigvals(a)
