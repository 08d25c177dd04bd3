"""Elementwise functions."""

import functools
import math

import calls
import dtypes
import numpy as np

from oracle.basics import require_fit
from oracle.expected import Expected, Specials, finite_sizes, ulp

# NumPy's vectorised functions and CUDA's are each documented to lie within about 4 units in the last place.
FUNCTION_ULPS = 8
COMPLEX_ARITHMETIC = calls.names("multiply divide square reciprocal pow")
# C gives these no special values, and NumPy's are whatever its formulas happen to give.
UNLIKE_C = calls.names("pow expm1 log1p divide reciprocal")


def error_function(name):
    """NumPy has none, so this is Python's, with the dtype of NumPy's other functions."""
    return lambda a: np.vectorize(getattr(math, name), otypes=[float])(a).astype(np.fabs(a).dtype)


def elementwise(name, *operands):
    function = error_function(name) if name.startswith("erf") else getattr(np, name)
    if name in calls.COMPARISONS:  # NumPy compares any Python integer with an integer array, but not with a bool one
        operands = [each.view(np.uint8) if getattr(each, "dtype", None) == "bool" else each for each in operands]
    if name.startswith("logical"):  # NumPy takes the truth of a Python integer only if it fits int64
        operands = [each if isinstance(each, np.ndarray) else bool(each) for each in operands]
    values = np.asarray(function(*operands))
    if values.dtype == np.float16 and all(getattr(each, "dtype", None) != np.float16 for each in operands):
        values = np.asarray(function(*(np.asarray(each, np.float32) for each in operands)))
    if values.dtype.kind == "c" and name in (*calls.INEXACT_UNARY, *COMPLEX_ARITHMETIC, "sqrt", "sign"):
        return rounded_complex(name, [np.asarray(each, values.dtype) for each in operands], values)
    result = Expected(values, signed_zeros=name not in ("minimum", "maximum", "fmin", "fmax"))
    is_modulus = name == "abs" and operands[0].dtype.kind == "c"
    if values.dtype.kind == "f" and (name in calls.INEXACT_UNARY + calls.INEXACT_BINARY or is_modulus):
        result.tolerance = (1 if values.dtype == np.float16 else FUNCTION_ULPS) * ulp(values)
    if name in ("signbit", "copysign") and isinstance(operands[-1], np.ndarray):
        result.undefined = np.isnan(operands[-1])
    if name == "reciprocal" and values.dtype.kind != "f":
        result.undefined = operands[0] == 0  # an infinity, cast to an integer
    if name == "nextafter" and values.dtype == np.float16:  # of two zeros, NumPy gives the first and C the second
        result.signed_zeros = False
    if name == "logaddexp":  # the larger operand and the logarithm that is added to it may cancel
        result.tolerance += FUNCTION_ULPS * ulp(np.maximum(*(np.asarray(each, values.dtype) for each in operands)))
    if name == "pow" and values.dtype.kind == "f" and (isinstance(operands[1], np.ndarray) or values.itemsize == 2):
        # NumPy takes a square root if the exponents happen to have a stride of 0, and pow differs from it here.
        base = np.asarray(operands[0], values.dtype)
        result.undefined = (operands[1] == 0.5) & np.signbit(base) & ((base == 0) | np.isinf(base))
    return result


def rounded_complex(name, operands, plain):
    """The error of each part is relative to the larger one. Long doubles give the values."""
    wide = [each.astype(np.clongdouble) for each in operands]
    exact = np.asarray(accurate_log1p(*wide) if name == "log1p" else getattr(np, name)(*wide))
    values = exact.astype(plain.dtype)
    limits = np.finfo(plain.dtype)
    tolerance = FUNCTION_ULPS * (limits.eps * finite_sizes(exact) + limits.smallest_subnormal)
    are_finite = functools.reduce(np.logical_and, map(np.isfinite, operands))
    # A branch cut shows in the sign of the other part. Where a part is NaN, C leaves the other's sign open.
    result = Expected(values, tolerance, are_finite & (finite_sizes(exact) > limits.max / 4), signed_zeros=False)
    if name in COMPLEX_ARITHMETIC or name in ("log2", "log10", "sign"):
        result.specials = Specials.ALL
    else:
        result.undefined |= ~are_finite & np.isnan(values) & np.isinf(values)
    if name in UNLIKE_C:
        result.undefined |= ~are_finite
    if name in ("divide", "reciprocal", "sign"):  # the sum of the parts overflows, or their products lose digits
        for sizes in map(finite_sizes, operands):
            result.undefined |= (sizes > limits.max / 4) | ((sizes > 0) & (sizes < limits.tiny / limits.eps))
    if name == "pow":  # the error of the logarithm grows with the exponent, and a negative power is an inverse
        growth = np.nan_to_num(abs(wide[1]) * (1 + abs(np.log(wide[0]))), posinf=0)
        result.tolerance = tolerance * (1 + growth)
        result.undefined |= (growth * limits.eps > 0.01) | (growth > np.log(limits.max) - 2)
    return result


def accurate_log1p(z):
    near = dtypes.joined(np.log1p(z.real * (2 + z.real) + z.imag**2) / 2, np.arctan2(z.imag, 1 + z.real))
    return np.where(abs(z) < 1e-2, near, np.log(dtypes.joined(1 + z.real, z.imag)))


def make_complex(real, imaginary):
    common = np.result_type(real, imaginary)
    if common.kind == "c":
        raise TypeError("the parts must be real")
    dtype = np.result_type(common, np.float32) if common.kind == "f" else np.float64
    return dtypes.joined(np.asarray(real, dtype), np.asarray(imaginary, dtype))


def where(condition, *choices):
    values = np.where(condition, *choices)
    for choice in choices:
        require_fit(choice, values.dtype)
    return values


def clip(a, low, high):
    if low is None and high is None:
        return a  # as the array API standard says; np.clip calls np.positive here, which refuses bool
    between_scalars = all(bound is not None and np.ndim(bound) == 0 for bound in (low, high))
    values = np.asarray(np.clip(a, low, high))
    result = Expected(values, signed_zeros=between_scalars and a.size > 1 and a.dtype.name in dtypes.FLOATS)
    if a.dtype.kind in "iu" and low is not None and type(high) is int and high == np.iinfo(a.dtype).max:
        result.undefined = np.greater(low, high)  # np.clip drops this bound, though it promises that it wins
    if values.dtype.kind == "c":  # np.clip promises minimum and maximum, but may lose a NaN that they keep
        result.values = a if low is None else np.maximum(a, low, dtype=values.dtype)
        result.values = np.asarray(result.values if high is None else np.minimum(result.values, high), values.dtype)
        result.specials = Specials.ANY_NAN
    return result


MODELS = {
    name: functools.partial(elementwise, name)
    for name in calls.EXACT_UNARY + calls.INEXACT_UNARY + calls.EXACT_BINARY + calls.INEXACT_BINARY
} | {
    "angle": lambda a: elementwise("atan2", a.imag, a.real),
    "make_complex": make_complex,
    "where": where,
    "clip": clip,
}
