"""Discrete Fourier transforms. NumPy computes them in double precision."""

import functools
import math

import calls
import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from oracle.expected import Expected, in_double, is_inexact, ulp


def transform(name, a, norm, **options):
    """The error of each element is relative to the largest of its signal, and grows with the log of the length."""
    if "axis" in options:
        axes = normalize_axis_tuple(options["axis"], a.ndim)
    else:
        usual = len(options["s"]) if options["s"] is not None else 2 if name.endswith("2") else a.ndim
        axes = normalize_axis_tuple(range(-usual, 0) if options["axes"] is None else options["axes"], a.ndim)
        options["axes"] = axes
    if not axes and "rfft" not in name:
        return a
    wide = in_double(a)
    exact = getattr(np.fft, name)(wide, norm=norm, **options)
    if a.size == 0:  # NumPy may read a frequency that is not there
        exact = np.zeros_like(exact)
    precision = np.finfo(np.result_type(a, np.float32) if is_inexact(a) else np.float64)
    count = math.prod(max(a.shape[axis], exact.shape[axis]) for axis in axes)
    divides = {"ortho": 0.5, "backward": name.startswith("i"), "forward": not name.startswith("i")}[norm]
    sizes = np.hypot.reduce(abs(wide).sum(axes[1:], keepdims=True), axes[0], keepdims=True, initial=0)
    largest = np.max(abs(exact), axes, keepdims=True) + sizes / count**divides
    tolerance = 2 * (2 + math.log2(count)) * (precision.eps * largest + count * precision.smallest_subnormal)
    undefined = ~(8 * count * abs(wide).sum(axes, keepdims=True) < precision.max)
    dtype = np.result_type(precision.dtype, 1j) if exact.dtype.kind == "c" else precision.dtype
    return Expected(exact.astype(dtype), tolerance, undefined, signed_zeros=False)


def frequencies(function, n, d, dtype):
    if n < 1 or d == 0 or np.dtype(dtype).kind != "f":
        raise ValueError("the length must be positive, the distance not zero, and the dtype a real float")
    values = function(n, d).astype(dtype)
    return Expected(values, ulp(values))


def shifted(function, a, axes):
    axes = normalize_axis_tuple(range(a.ndim) if axes is None else axes, a.ndim)
    return function(a, axes) if axes else a


MODELS = {name: functools.partial(transform, name) for name in calls.TRANSFORMS} | {
    "fftfreq": functools.partial(frequencies, np.fft.fftfreq),
    "rfftfreq": functools.partial(frequencies, np.fft.rfftfreq),
    "fftshift": functools.partial(shifted, np.fft.fftshift),
    "ifftshift": functools.partial(shifted, np.fft.ifftshift),
}
