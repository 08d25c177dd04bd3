"""Functions of each element that NumPy does not make ufuncs: choosing, rounding and comparing with a tolerance."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from shoal import _native
from shoal.array._indexing import nonzero
from shoal.array._ndarray import array_or_scalar, asarray, deliver, ndarray
from shoal.array._types import finfo, promoted

__all__ = [
    "allclose", "angle", "around", "array_equal", "clip", "copyto", "divmod", "fix", "imag", "isclose", "iscomplex",
    "isneginf", "isposinf", "isreal", "modf", "nan_to_num", "real", "round", "select", "sinc", "where",
]  # fmt: skip


def where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    """`x` where the condition holds, and `y` elsewhere. With only a condition, this is `nonzero`."""
    return nonzero(condition) if x is None and y is None else _native.where(condition, x, y)


def select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> ndarray:
    """For each element, the choice of the first condition that holds."""
    if not condlist:
        raise ValueError("select: there must be a condition")
    *choices, chosen = promoted([*choicelist, default])
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        chosen = _native.where(condition, choice, chosen)
    return asarray(chosen)


def clip(a: Any, min: Any = None, max: Any = None, out: Any = None, *, a_min: Any = None, a_max: Any = None) -> ndarray:
    """The values, limited to a range. Either bound may be None."""
    a, low, high = asarray(a), a_min if min is None else min, a_max if max is None else max
    if a.dtype.kind in "iu":
        limits = np.iinfo(a.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    return deliver(_native.clip(a, low, high), out)


def round(a: Any, decimals: int = 0, out: Any = None) -> ndarray:
    """Rounds to so many decimals. Halves go to the even neighbour."""
    return deliver(_native.round(a, decimals), out)


around = round


def fix(x: Any, out: Any = None) -> ndarray:
    """Rounds towards zero."""
    return deliver(_native.trunc(x), out)


def divmod(x1: Any, x2: Any, /) -> tuple[ndarray, ndarray]:
    """The floored quotient and the remainder."""
    return _native.floor_divide(x1, x2), _native.remainder(x1, x2)


def modf(x: Any, /) -> tuple[ndarray, ndarray]:
    """The fractional and the whole part, both with the sign of `x`."""
    x = asarray(x) * 1.0
    whole = _native.trunc(x)
    return _native.copysign(_native.where(_native.isinf(x), 0, x - whole), x), whole


def real(val: Any, /) -> ndarray:
    """A view of the real parts."""
    return array_or_scalar(val).real


def imag(val: Any, /) -> ndarray:
    """A view of the imaginary parts."""
    return array_or_scalar(val).imag


def angle(z: Any, deg: bool = False) -> ndarray:
    """The argument of each complex number."""
    return _native.angle(z) * (180 / math.pi) if deg else _native.angle(z)


def sinc(x: Any) -> ndarray:
    """sin(pi x) / (pi x), and 1 at zero."""
    scaled = asarray(x) * math.pi
    return _native.where(scaled == 0, 1, _native.sin(scaled) / scaled)


def isreal(x: Any) -> ndarray:
    """Where the imaginary part is zero."""
    return imag(x) == 0


def iscomplex(x: Any) -> ndarray:
    """Where the imaginary part is not zero."""
    return imag(x) != 0


def isposinf(x: Any, out: Any = None) -> ndarray:
    """Where it is plus infinity."""
    return deliver(_native.equal(x, math.inf), out)


def isneginf(x: Any, out: Any = None) -> ndarray:
    """Where it is minus infinity."""
    return deliver(_native.equal(x, -math.inf), out)


def nan_to_num(x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> ndarray:
    """Replaces NaN and the infinities, by default with zero and the largest numbers. Without `copy`, in place."""
    if not copy and isinstance(x, np.ndarray):
        raise TypeError("nan_to_num changes a shoal array in place, not a NumPy array; use NumPy's for that")
    result = asarray(x).copy("K") if copy else asarray(x)
    if result.dtype.kind not in "biu":
        largest = float(finfo(result).max)
        high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
        for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
            part[...] = select([part != part, part == math.inf, part == -math.inf], [nan, high, low], part)
    return result if result.ndim else result[()]


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> ndarray:
    """Where |a - b| <= atol + rtol * |b|. An infinity is close only to itself."""
    b = b * 1.0 if type(b) in (bool, int, float, complex) else asarray(b)
    if isinstance(b, ndarray) and b.dtype.kind in "biu":
        b = b * 1.0
    is_near = _native.abs(_native.subtract(a, b)) <= atol + rtol * abs(b)
    close: ndarray = (is_near & _native.isfinite(b)) | _native.equal(a, b)
    return close | (_native.isnan(a) & _native.isnan(b)) if equal_nan else close


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    """Computes whether `isclose` holds everywhere."""
    return bool(_native.all(isclose(a, b, rtol, atol, equal_nan), None, False))


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Computes whether the shapes and all the elements are equal."""
    a1, a2 = asarray(a1), asarray(a2)
    if a1.shape != a2.shape:
        return False
    return bool(_native.all((a1 == a2) | ((a1 != a1) & (a2 != a2)) if equal_nan else a1 == a2, None, False))


def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    """Writes the values to `dst`, where the mask holds."""
    own = np.result_type(src, dst.dtype) if type(src) in (int, float, complex) else (src := asarray(src)).dtype
    if not np.can_cast(own, dst.dtype, casting):
        raise TypeError(f"cannot cast from {own} to {dst.dtype} with the casting rule {casting!r}")
    values = asarray(src, dst.dtype)
    dst[...] = values if where is True else _native.where(where, values, dst)
