"""The parts of `numpy.lib` that shoal has."""

from shoal.array.lib import stride_tricks

__all__ = ["stride_tricks"]
