"""The ufuncs, under the standard's names and NumPy's."""

import math
from typing import Any

import numpy as np

from shoal import _native
from shoal.array._ndarray import asarray, ndarray
from shoal.array._ufunc import Binary, Unary

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2",
    "arctanh", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift",
    "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "cbrt", "ceil", "conj", "conjugate", "copysign",
    "cos", "cosh", "deg2rad", "degrees", "divide", "equal", "erf", "erfc", "exp", "exp2", "expm1", "fabs",
    "float_power", "floor", "floor_divide", "fmax", "fmin", "fmod", "greater", "greater_equal", "heaviside", "hypot",
    "invert", "isfinite", "isinf", "isnan", "left_shift", "less", "less_equal", "log", "log10", "log1p", "log2",
    "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply",
    "negative", "nextafter", "not_equal", "positive", "pow", "power", "rad2deg", "radians", "reciprocal", "remainder",
    "right_shift", "rint", "sign", "signbit", "sin", "sinh", "sqrt", "square", "subtract", "tan", "tanh",
    "true_divide", "trunc",
]  # fmt: skip


def _inexact(x: Any) -> ndarray:
    given = asarray(x)
    return _native.astype(given, np.result_type(given.dtype, np.float32)) if given.dtype.kind in "biu" else given


def _cbrt(x: Any) -> ndarray:
    x = _inexact(x)
    root = _native.copysign(_native.abs(x) ** (1 / 3), x)
    # The exponent is rounded, which one step of Newton's method makes up for.
    return _native.where(_native.isfinite(x) & (x != 0), root - (root - x / (root * root)) / 3, x)


def _fmod(x1: Any, x2: Any) -> ndarray:
    rest = _native.remainder(x1, x2)
    x1, x2 = asarray(x1, rest.dtype), asarray(x2, rest.dtype)
    if rest.dtype.kind in "iu":
        return _native.where((rest != 0) & ((x1 < 0) != (x2 < 0)), rest - x2, rest)
    return _native.copysign(_native.abs(x1) % _native.abs(x2), x1)


def _heaviside(x1: Any, x2: Any) -> ndarray:
    x1 = _inexact(x1)
    return _native.where(x1 == 0, x2, _native.maximum(_native.sign(x1), 0))


def _float_power(x1: Any, x2: Any) -> ndarray:
    x1 = asarray(x1)
    return _native.pow(_native.astype(x1, np.result_type(x1.dtype, float)), x2)


abs = absolute = Unary("abs")
negative = Unary("negative")
positive = Unary("positive")
sign = Unary("sign")
square = Unary("square")
reciprocal = Unary("reciprocal")
conj = conjugate = Unary("conj")
floor = Unary("floor")
ceil = Unary("ceil")
trunc = Unary("trunc")
isnan = Unary("isnan")
isinf = Unary("isinf")
isfinite = Unary("isfinite")
signbit = Unary("signbit")
sqrt = Unary("sqrt")
exp = Unary("exp")
expm1 = Unary("expm1")
log = Unary("log")
log1p = Unary("log1p")
log2 = Unary("log2")
log10 = Unary("log10")
sin = Unary("sin")
cos = Unary("cos")
tan = Unary("tan")
asin = arcsin = Unary("asin")
acos = arccos = Unary("acos")
atan = arctan = Unary("atan")
sinh = Unary("sinh")
cosh = Unary("cosh")
tanh = Unary("tanh")
asinh = arcsinh = Unary("asinh")
acosh = arccosh = Unary("acosh")
atanh = arctanh = Unary("atanh")
erf = Unary("erf")
erfc = Unary("erfc")
logical_not = Unary("logical_not")
bitwise_invert = invert = bitwise_not = Unary("bitwise_invert")
add = Binary("add")
subtract = Binary("subtract")
multiply = Binary("multiply")
divide = true_divide = Binary("divide")
floor_divide = Binary("floor_divide")
remainder = mod = Binary("remainder")
pow = power = Binary("pow")
minimum = Binary("minimum")
maximum = Binary("maximum")
fmin = Binary("fmin")
fmax = Binary("fmax")
atan2 = arctan2 = Binary("atan2")
hypot = Binary("hypot")
copysign = Binary("copysign")
nextafter = Binary("nextafter")
logaddexp = Binary("logaddexp")
equal = Binary("equal")
not_equal = Binary("not_equal")
less = Binary("less")
less_equal = Binary("less_equal")
greater = Binary("greater")
greater_equal = Binary("greater_equal")
logical_and = Binary("logical_and")
logical_or = Binary("logical_or")
logical_xor = Binary("logical_xor")
bitwise_and = Binary("bitwise_and")
bitwise_or = Binary("bitwise_or")
bitwise_xor = Binary("bitwise_xor")
bitwise_left_shift = left_shift = Binary("bitwise_left_shift")
bitwise_right_shift = right_shift = Binary("bitwise_right_shift")

fabs = Unary("fabs", lambda x: _native.abs(_inexact(x)))
rint = Unary("rint", lambda x: _native.round(_inexact(x), 0))
exp2 = Unary("exp2", lambda x: _native.pow(2, _inexact(x)))
cbrt = Unary("cbrt", _cbrt)
deg2rad = radians = Unary("deg2rad", lambda x: _inexact(x) * (math.pi / 180))
rad2deg = degrees = Unary("rad2deg", lambda x: _inexact(x) * (180 / math.pi))
fmod = Binary("fmod", _fmod)
heaviside = Binary("heaviside", _heaviside)
float_power = Binary("float_power", _float_power)
