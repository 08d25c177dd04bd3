"""Half floats compute in float32, and round once for each call. NumPy's own float16 is used where it does the same."""

import calls
import dtypes
import numpy as np

from oracle.expected import Expected, Outcome

# Their results are wider than their operands, or their models take a dtype of half floats as it is.
NEVER_ROUNDED = (*calls.TRANSFORMS, *calls.FACTORISATIONS, *calls.DRAWS)
NEVER_ROUNDED += calls.names("make_complex searchsorted isin cov corrcoef histogram")
RIGHT_IN_NUMPY = (*calls.ELEMENTWISE, *calls.CREATIONS, "diff")
# The first operand decides the dtype, and the second is converted to it.
ASSIGNMENTS = calls.names("set put_along_axis pad full_like")


def computed_in(name, call):
    """The half float that needs this model for the call, if any."""
    if name in NEVER_ROUNDED or (name == "matrix_power" and call.options["exponent"] < 0):
        return None
    operands = call.operands[:1] if name in ASSIGNMENTS else call.operands[name == "where" :]
    if name == "diff":  # it makes arrays of its numbers
        operands = [each if isinstance(each, calls.Array | None) else np.asarray(each) for each in operands]
    dtype = call.options.get("dtype") or call.options.get("stored") or promoted(operands)
    return dtype if dtype == "bfloat16" or (dtype == "float16" and name not in RIGHT_IN_NUMPY) else None


def promoted(operands):
    """bfloat16 promotes as float16 does, and the two together give float32."""
    halves = {each.dtype for each in operands if isinstance(each, calls.Array) and each.dtype in dtypes.HALVES}
    if len(halves) != 1:
        return None
    stand_ins = [getattr(each, "dtype", each) for each in operands if each is not None]
    common = np.result_type(*("float16" if each in dtypes.HALVES else each for each in stand_ins))
    return halves.pop() if common == np.float16 else None


def outcome(half, name, operands, options, modelled):
    def converted(operand):
        if isinstance(operand, np.ndarray) and operand.dtype.kind != "c":
            return dtypes.cast(operand, half).astype(np.float32)
        return float(dtypes.cast(float(operand), half)) if type(operand) in (int, float) else operand

    wide = np.float32
    if options.get("dtype") and name != "arange":  # converted in one step
        wide = np.float64
    elif name != "arange":
        first = int(name == "where")
        operands = operands[:first] + list(map(converted, operands[first:]))
    if name == "nextafter":
        return Outcome([Expected(next_bfloat16(*operands), signed_zeros=False, dtype=half)])
    if name == "matrix_power":  # each of its products rounds
        options = options | {"eps": 2.0 ** (1 - dtypes.BFLOAT16_BITS) if half == "bfloat16" else np.finfo(half).eps}
    result = modelled(name, operands, options | ({"dtype": wide} if options.get("dtype") else {}))
    result.results = [rounded(each, half) if each.values.dtype == wide else each for each in result.results]
    return result


def rounded(wide, half):
    values = dtypes.cast(wide.values, half)
    ends = [dtypes.cast(np.float64(wide.values + sign * wide.tolerance), half) for sign in (-1, 1)]
    tolerance = np.fmax(*(abs(np.float64(end) - values) for end in ends))
    undefined = wide.undefined is True or wide.undefined | np.isinf(tolerance)
    return Expected(values, tolerance, undefined, wide.signed_zeros, wide.specials, half)


def next_bfloat16(start, target):
    start, target = np.broadcast_arrays(np.float32(start), np.float32(target))
    bits = start.view(np.uint32).astype(np.int64)
    bits = np.where(start == 0, np.signbit(target).astype(np.int64) << 31, bits)
    outwards = (start == 0) | ((target > start) == (start > 0))
    moved = (bits + np.where(outwards, 1 << 16, -1 << 16)).astype(np.uint32).view(np.float32)
    return np.where(np.isnan(start) | np.isnan(target), np.float32("nan"), np.where(start == target, start, moved))
