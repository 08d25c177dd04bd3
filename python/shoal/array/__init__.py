"""NumPy's functions, on arrays that a cluster computes."""

from shoal.array._ndarray import asarray, ndarray

__all__ = ["asarray", "ndarray"]
