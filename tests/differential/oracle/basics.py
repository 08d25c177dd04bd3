"""Creation, conversion, and the functions that move elements about."""

import numpy as np

from oracle.expected import Expected, judged, ulp


def out_of_range(values, dtype):
    if values.dtype.kind not in "fc" or np.dtype(dtype).kind not in "iu":
        return np.zeros(values.shape, bool)
    whole = np.trunc(values.real.astype(np.longdouble))
    return ~((whole >= np.iinfo(dtype).min) & (whole <= np.iinfo(dtype).max))


def astype(values, dtype=None):
    dtype = dtype or values.dtype
    return Expected(values.astype(dtype), undefined=out_of_range(values, dtype))


def require_fit(value, dtype):
    """Where NumPy would wrap a number around, or drop its imaginary part, shoal refuses it."""
    kind = np.dtype(dtype).kind
    if isinstance(value, complex) and kind not in "bc":
        raise TypeError(f"{value} does not fit {dtype}")
    if isinstance(value, np.ndarray) or kind not in "iu":
        return
    if not np.iinfo(dtype).min <= int(value) <= np.iinfo(dtype).max:
        raise OverflowError(f"{value} does not fit {dtype}")


def full(value, shape, dtype):
    values = np.full(shape, value, dtype)
    require_fit(value, values.dtype)
    return values


def arange(start, stop, step, dtype):
    """NumPy takes the step of a float16 range from its first two values, after it has rounded them."""
    return np.arange(start, stop, step, np.float32 if dtype == "float16" else dtype).astype(dtype or type(start + step))


def linspace(start, stop, count, endpoint, dtype):
    reals = np.floor(np.linspace(start, stop, count, endpoint))
    return Expected(np.linspace(start, stop, count, endpoint, dtype=dtype), undefined=out_of_range(reals, dtype))


def triangle(function):
    def model(a, k):
        if a.ndim == 0:
            raise ValueError("a number has no triangle")
        return function(a, k)

    return model


def pad(a, value, widths, mode):
    if mode != "constant":
        return np.pad(a, widths, mode)
    if np.any(widths):
        require_fit(value, a.dtype)
    return np.pad(a, widths, constant_values=np.full((), value, a.dtype) if np.any(widths) else 0)


def diff(a, prepend, append, n, axis):
    ends = {key: end for key, end in {"prepend": prepend, "append": append}.items() if end is not None}
    return np.diff(a, n, axis, **ends)


def gradient(a, spacing, axis, edge_order):
    """Each derivative is a sum of three terms, from points at most two away."""
    axes = np.lib.array_utils.normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)
    spacing = spacing * len(axes) if len(spacing) == 1 else spacing or [1] * len(axes)
    dtype = a.dtype if a.dtype.kind in "fc" else np.dtype(np.float64)
    wide = a.astype(np.result_type(dtype, np.float64))
    results = []
    for along, points in zip(axes, spacing, strict=True):
        points = np.asarray(points, np.float64)
        values = np.gradient(wide, points, axis=along, edge_order=edge_order).astype(dtype)
        gaps = abs(np.diff(points) if points.ndim else points)
        near = np.clip(np.arange(a.shape[along])[:, None] + np.arange(-2, 3), 0, a.shape[along] - 1)
        sizes = np.take(abs(wide), near, along).sum(along + 1)
        terms = sizes * 4 * gaps.max() / gaps.min() ** 2
        undefined = ~(np.maximum(terms, sizes) < np.finfo(dtype).max)
        results.append(Expected(values, 4 * ulp(terms.astype(dtype)), undefined, signed_zeros=False))
    return results


MODELS = {
    "from_array": lambda values, stored, dtype=None: astype(values, dtype),
    "astype": astype,
    "full": full,
    "full_like": lambda a, value, dtype: full(value, a.shape, dtype or a.dtype),
    "empty": lambda shape, dtype: judged(shape, np.dtype(dtype)),
    "empty_like": lambda a, dtype: judged(a.shape, np.dtype(dtype or a.dtype)),
    "arange": arange,
    "linspace": linspace,
    "eye": lambda rows, columns, k, dtype: np.eye(rows, columns, k, dtype),
    "tril": triangle(np.tril),
    "triu": triangle(np.triu),
    "diagonal": np.linalg.diagonal,
    "concat": lambda *parts, axis: np.concat(parts, axis=axis),
    "stack": lambda *parts, axis: np.stack(parts, axis=axis),
    "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
    "pad": pad,
    "diff": diff,
    "gradient": gradient,
    "T": np.transpose,
    "rechunk": lambda a: a,
    "persist": lambda a: a,
}
