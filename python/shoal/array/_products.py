"""Products of vectors, matrices and tensors."""

import operator
import string
from collections.abc import Iterable
from typing import Any

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from shoal import _native
from shoal.array._ndarray import asarray, deliver, ndarray

__all__ = [
    "cross",
    "dot",
    "einsum",
    "inner",
    "kron",
    "matmul",
    "matvec",
    "outer",
    "tensordot",
    "trace",
    "vdot",
    "vecdot",
    "vecmat",
]


def moved_last(a: Any, *axes: int) -> ndarray:
    """A view in which these axes come last."""
    a = asarray(a)
    last = normalize_axis_tuple(axes, a.ndim)
    return _native.transpose(a, [*(axis for axis in range(a.ndim) if axis not in last), *last])


def matmul(x1: Any, x2: Any, /, out: ndarray | None = None, *, dtype: Any = None) -> ndarray:
    """x1 @ x2: the last two axes are matrices, the others broadcast, and an array of one axis is a vector."""
    if dtype is not None:
        x1, x2 = _native.astype(x1, dtype), _native.astype(x2, dtype)
    return deliver(_native.matmul(x1, x2), out)


def matvec(x1: Any, x2: Any, /, out: ndarray | None = None) -> ndarray:
    """Each matrix of x1 times each vector along the last axis of x2."""
    return deliver(_native.matmul(x1, asarray(x2)[..., :, None])[..., 0], out)


def vecmat(x1: Any, x2: Any, /, out: ndarray | None = None) -> ndarray:
    """The conjugate of each vector along the last axis of x1, times each matrix of x2."""
    return deliver(_native.matmul(_conjugate(asarray(x1))[..., None, :], x2)[..., 0, :], out)


def _conjugate(a: ndarray) -> ndarray:
    return _native.conj(a) if a.dtype.kind == "c" else a


def dot(a: Any, b: Any, out: ndarray | None = None) -> ndarray:
    """Sums the products over the last axis of `a` and the second to last, or only, axis of `b`."""
    return deliver(_native.dot(a, b), out)


def vdot(a: Any, b: Any, /) -> ndarray:
    """The sum of conj(a) * b, with both flattened."""
    return _native.dot(_conjugate(_native.reshape(a, -1)), _native.reshape(b, -1))


def inner(a: Any, b: Any, /) -> ndarray:
    """Sums the products over the last axes."""
    a, b = asarray(a), asarray(b)
    return _native.tensordot(a, b, [-1], [-1]) if a.ndim and b.ndim else a * b


def outer(a: Any, b: Any, out: ndarray | None = None) -> ndarray:
    """Each element of `a` times each of `b`, as a matrix."""
    return deliver(_native.outer(_native.reshape(a, -1), _native.reshape(b, -1)), out)


def tensordot(a: Any, b: Any, axes: Any = 2) -> ndarray:
    """Sums over the last `axes` axes of `a` and the first of `b`, or over the pairs that two lists of axes give."""
    if isinstance(axes, Iterable):
        of_a, of_b = (list(side) if isinstance(side, Iterable) else [side] for side in axes)
        return _native.tensordot(a, b, of_a, of_b)
    if axes < 0:
        raise ValueError(f"tensordot cannot sum over {axes} axes")
    return _native.tensordot(a, b, list(range(-axes, 0)), list(range(axes)))


def vecdot(x1: Any, x2: Any, /, out: ndarray | None = None, *, axis: int = -1) -> ndarray:
    """The sum of conj(x1) * x2 along an axis. The other axes broadcast."""
    if axis >= 0:  # NumPy counts it in each array, before they broadcast.
        x1, x2, axis = moved_last(x1, axis), moved_last(x2, axis), -1
    return deliver(_native.vecdot(x1, x2, axis), out)


def _letters(labels: Iterable[Any]) -> str:
    alphabet = string.ascii_uppercase + string.ascii_lowercase
    labels = list(labels)
    if not all(label is ... or 0 <= operator.index(label) < len(alphabet) for label in labels):
        raise ValueError(f"einsum takes subscripts from 0 to {len(alphabet) - 1}, not {labels}")
    return "".join("..." if label is ... else alphabet[label] for label in labels)


def _rearranged(subscripts: str, a: ndarray) -> ndarray | None:
    """The view that valid subscripts take of one array, unless they sum. That of a diagonal is read-only."""
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    unnamed = "".join(map(chr, range(a.ndim - len(given.replace("...", "")))))
    labels = list(given.replace("...", unnamed))
    if not arrow:
        wanted = "..." + "".join(sorted(label for label in given if label != "." and labels.count(label) == 1))
    wanted = wanted.replace("...", unnamed)
    if not labels or set(wanted) != set(labels):
        return None
    for label in wanted:
        while len(axes := [axis for axis, each in enumerate(labels) if each == label][:2]) == 2:
            a = _native.diagonal(moved_last(a, *axes), 0)
            labels = [*(each for axis, each in enumerate(labels) if axis not in axes), label]
    return _native.transpose(a, [labels.index(label) for label in wanted])


def einsum(*operands: Any, out: ndarray | None = None, dtype: Any = None, optimize: Any = True) -> ndarray:
    """NumPy's einsum, with a string or with lists of subscripts. It always multiplies the cheapest pair first."""
    if operands and isinstance(operands[0], str):
        subscripts, arrays = operands[0], operands[1:]
    else:
        subscripts, arrays = ",".join(map(_letters, operands[1::2])), operands[:-1:2]
        if len(operands) % 2:
            subscripts += "->" + _letters(operands[-1])
    if dtype is not None:
        arrays = tuple(_native.astype(a, dtype) for a in arrays)
    result = _native.einsum(subscripts, arrays)
    view = _rearranged(subscripts, asarray(arrays[0])) if len(arrays) == 1 else None
    return deliver(result if view is None else view, out)


def cross(a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> ndarray:
    """The cross products of vectors of three elements, which lie along these axes of `a`, `b` and the result."""
    if axis is not None:
        axisa = axisb = axisc = axis
    product = _native.cross(moved_last(a, axisa), moved_last(b, axisb), -1)
    order = list(range(product.ndim - 1))
    order.insert(normalize_axis_index(axisc, product.ndim), product.ndim - 1)
    return _native.transpose(product, order)


def trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: ndarray | None = None
) -> ndarray:
    """The sums along a diagonal of two axes."""
    diagonal = _native.diagonal(moved_last(a, axis1, axis2), offset)
    if dtype is None:
        return deliver(_native.sum(diagonal, -1, False), out)
    return deliver(_native.astype(_native.sum(_native.astype(diagonal, dtype), -1, False), dtype), out)


def kron(a: Any, b: Any) -> ndarray:
    """The Kronecker product: a block of the shape of `b` for each element of `a`."""
    a, b = asarray(a), asarray(b)
    ndim = max(a.ndim, b.ndim)
    a, b = (x[(None,) * (ndim - x.ndim) + (...,)] for x in (a, b))
    blocks = a[(slice(None), None) * ndim] * b[(None, slice(None)) * ndim]
    return _native.reshape(blocks, [m * n for m, n in zip(a.shape, b.shape, strict=True)])
