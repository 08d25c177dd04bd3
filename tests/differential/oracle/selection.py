"""Reading and replacing elements by indexes and by masks."""

import numpy as np

from oracle.basics import out_of_range, require_fit
from oracle.expected import Expected


def checked(indexes, length):
    """NumPy checks no index if the result is empty, and lets a large unsigned one wrap. shoal checks them all."""
    indexes = indexes if isinstance(indexes, np.ndarray) else np.array(indexes, np.int64)
    if indexes.dtype.kind not in "iu":
        raise TypeError("indexes must be integers")
    if np.any(indexes >= length) or np.any(indexes < -length):
        raise IndexError("an index is out of range")
    return indexes.astype(np.int64)


def check_arrays(a, index):
    def axes_of(each):
        return each.ndim if getattr(each, "dtype", None) == "bool" else int(each is not None and each is not ...)

    axis = 0
    for each in index:
        if isinstance(each, np.ndarray) and each.dtype != bool:
            checked(each, a.shape[axis])
        axis += a.ndim - sum(map(axes_of, index)) if each is ... else axes_of(each)


def indexed(a, index):
    if any(getattr(each, "dtype", None) == "bool" for each in index):
        raise IndexError("what a mask selects has no shape until it is computed")
    check_arrays(a, index)
    return a[index]


def assigned(a, values, index):
    require_fit(values, a.dtype)
    if np.iscomplexobj(values) and a.dtype.kind != "c":
        raise TypeError("complex values need a complex array")
    check_arrays(a, index)
    result = Expected(a.copy(), undefined=np.zeros(a.shape, bool))
    result.values[index] = values
    if isinstance(values, np.ndarray):
        result.undefined[index] = out_of_range(values, a.dtype)
    return result


def take(a, axis, indexes=None, at=None):
    return np.take(a, checked(indexes if at is None else at, a.size if axis is None else a.shape[axis]), axis)


def along_axis(a, at, axis):
    """The index that take_along_axis stands for."""
    if at.ndim != a.ndim or at.dtype == bool:
        raise ValueError("the indexes must be integers, with the array's number of axes")
    index = list(np.ix_(*map(range, a.shape)))
    index[axis] = at
    return tuple(np.broadcast_arrays(*index))


def extract(a, condition):
    if condition.shape != a.shape[: condition.ndim]:
        raise ValueError("the condition must have the shape of the first axes")
    return a[condition.astype(bool)]


def compress(a, condition, axis):
    if condition.shape != (a.shape[axis],):
        raise ValueError("the condition needs an element for each slice")
    return np.compress(condition.astype(bool), a, axis)


def repeat_each(a, counts, axis):
    if counts.dtype.kind in "fc" or not -a.ndim <= axis < a.ndim:
        raise TypeError("the counts must be integers, for an axis that the array has")
    return np.repeat(a, counts.astype(np.int64), axis)


MODELS = {
    "index": indexed,
    "set": assigned,
    "take": take,
    "take_along_axis": lambda a, at, axis: indexed(a, along_axis(a, at, axis)),
    "put_along_axis": lambda a, values, at, axis: assigned(a, values, along_axis(a, at, axis)),
    "extract": extract,
    "compress": compress,
    "repeat_each": repeat_each,
}
