"""shoal's dtypes by name. NumPy lacks bfloat16, so its values are held as float32."""

import numpy as np

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float32", "float64")
HALVES = ("float16", "bfloat16")
COMPLEXES = ("complex64", "complex128")
BUILT_IN = ("bool", *INTEGERS, *FLOATS)
INEXACT = (*FLOATS, *HALVES, *COMPLEXES)
ALL = (*BUILT_IN, *HALVES, *COMPLEXES)
BFLOAT16_BITS = 8  # of the significand


def held_as(dtype):
    return np.dtype("float32" if dtype == "bfloat16" else dtype)


def cast(values, dtype):
    """Rounds once, to the nearest or else the even neighbour."""
    values = np.asarray(values)
    if dtype != "bfloat16":
        return values.astype(dtype)
    wide = values.real.astype(np.float64)
    last_place = np.maximum(np.frexp(wide)[1], np.finfo(np.float32).minexp + 1) - BFLOAT16_BITS
    return np.asarray(np.ldexp(np.rint(np.ldexp(wide, -last_place)), last_place), np.float32)


def to_bytes(values, dtype):
    return ((values.view(np.uint32) >> 16).astype(np.uint16) if dtype == "bfloat16" else values).tobytes()


def from_bytes(buffer, dtype, count):
    """The first values, and the rest of the buffer."""
    stored = np.frombuffer(buffer, np.uint16 if dtype == "bfloat16" else dtype, count)
    return (stored.astype(np.uint32) << 16).view(np.float32) if dtype == "bfloat16" else stored, buffer[stored.nbytes :]


def joined(real, imaginary):
    """Unlike real + 1j * imaginary, this keeps infinities and the signs of zeros."""
    real, imaginary = np.broadcast_arrays(real, imaginary)
    values = real.astype(np.result_type(real, imaginary, np.complex64))
    values.imag = imaginary
    return values


def parts(values):
    return (values.real, values.imag) if values.dtype.kind == "c" else (values,)
