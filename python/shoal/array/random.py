"""Random arrays. A value depends on the seed, the draws before it and its position, but not on chunks or workers.

The values are not those that NumPy or Dask give for the same seed. Without a size, a draw is an array without axes.
"""

import copy
import operator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from shoal import _errors, _native
from shoal.array._chunks import native_chunks, shape_of
from shoal.array._ndarray import asarray, ndarray

__all__ = [
    "Generator",
    "RandomState",
    "choice",
    "default_rng",
    "exponential",
    "lognormal",
    "multivariate_normal",
    "normal",
    "permutation",
    "rand",
    "randint",
    "randn",
    "random",
    "random_sample",
    "seed",
    "shuffle",
    "standard_exponential",
    "standard_normal",
    "uniform",
]

_NUMBER = (int, float, np.number)
_INT64_MAX = 2**63 - 1


def _seeded(seed: Any) -> _native.RandomState:
    if seed is None:
        return _native.RandomState()
    if isinstance(seed, int | np.integer) and 0 <= seed < 2**64:
        return _native.RandomState(int(seed))
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return _native.RandomState(int(sequence.generate_state(1, np.uint64)[0]))


def _shape(size: Any, *parameters: Any) -> tuple[int, ...]:
    """The shape of a draw, which the parameters must broadcast to."""
    given = () if size is None else shape_of(size)
    if not parameters:
        return given
    shape = np.broadcast_shapes(given, *(asarray(parameter).shape for parameter in parameters))
    if size is not None and shape != given:
        raise ValueError(f"the parameters broadcast to shape {shape}, which does not fit size {given}")
    return shape


def _layout(size: Any, dtype: Any, chunks: Any) -> tuple[Any, Any, Any]:
    """The last arguments of a native draw."""
    shape = _shape(size)
    return shape, dtype, native_chunks(chunks, shape, dtype)


def _refuse(faults: Any, message: str) -> None:
    """Raises if any is true. For a parameter that is a shoal array, this waits for the workers."""
    if _native.any(faults, None, False)._values() if isinstance(faults, ndarray) else np.any(faults):
        raise ValueError(message)


def _parameter(value: Any) -> Any:
    return value if isinstance(value, ndarray) else np.asarray(value)


def _scaled(standard: ndarray, scale: Any, offset: Any) -> ndarray:
    scaled = standard * scale + offset
    if scaled.dtype.kind == "c":
        raise TypeError("the parameters of a distribution must be real")
    return _native.astype(scaled, standard.dtype)


class _Distributions:
    """What a Generator and a RandomState share. A parameter may be an array, which broadcasts."""

    def __init__(self, seed: Any = None) -> None:
        self._state = _seeded(seed)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Any = None, chunks: Any = None, *, dtype: Any = None
    ) -> ndarray:
        """Floats from `low` up to, but without, `high`."""
        if isinstance(low, _NUMBER) and isinstance(high, _NUMBER):
            return _native.uniform(self._state, low, high, *_layout(size, dtype, chunks))
        standard = self.uniform(size=_shape(size, low, high), chunks=chunks, dtype=dtype)
        return _scaled(standard, _native.multiply(high, 1.0) - low, low)

    def normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, chunks: Any = None, *, dtype: Any = None
    ) -> ndarray:
        """Normal floats with mean `loc` and standard deviation `scale`."""
        if isinstance(loc, _NUMBER) and isinstance(scale, _NUMBER):
            return _native.normal(self._state, loc, scale, *_layout(size, dtype, chunks))
        _refuse(_parameter(scale) < 0, "normal: scale < 0")
        return _scaled(self.normal(size=_shape(size, loc, scale), chunks=chunks, dtype=dtype), scale, loc)

    def standard_normal(self, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> ndarray:
        """Normal floats with mean 0 and standard deviation 1."""
        return self.normal(0.0, 1.0, size, chunks, dtype=dtype)

    def lognormal(
        self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None, chunks: Any = None, *, dtype: Any = None
    ) -> ndarray:
        """Floats whose logarithms are normal, with this mean and standard deviation."""
        return _native.exp(self.normal(mean, sigma, size, chunks, dtype=dtype))

    def multivariate_normal(self, mean: Any, cov: Any, size: Any = None, *, chunks: Any = None) -> ndarray:
        """Normal vectors along a last axis. It waits for the workers to check that `cov` is positive semidefinite."""
        mean, cov = asarray(mean), _native.astype(cov, float)
        if mean.ndim != 1 or cov.shape != mean.shape * 2:
            raise ValueError(f"a mean of shape {mean.shape} does not suit a covariance of shape {cov.shape}")
        variances, directions = _native.eigh(cov)
        _refuse(variances < -1e-8 * variances[-1], "the covariance is not positive semidefinite")
        factor = _native.transpose(directions * _native.sqrt(_native.maximum(variances, 0)), (1, 0))
        return _native.add(self.normal(size=_shape(size) + mean.shape, chunks=chunks) @ factor, mean)

    def exponential(self, scale: Any = 1.0, size: Any = None, chunks: Any = None, *, dtype: Any = None) -> ndarray:
        """Exponential floats with mean `scale`."""
        if isinstance(scale, _NUMBER):
            return _native.exponential(self._state, scale, *_layout(size, dtype, chunks))
        _refuse(_parameter(scale) < 0, "exponential: scale < 0")
        return _scaled(self.exponential(size=_shape(size, scale), chunks=chunks, dtype=dtype), scale, 0)

    def standard_exponential(self, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> ndarray:
        """Exponential floats with mean 1."""
        return self.exponential(1.0, size, chunks, dtype=dtype)

    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool, chunks: Any) -> ndarray:
        low, high = (0, low) if high is None else (low, high)
        dtype = np.dtype(dtype)
        if dtype.kind not in "biu":
            raise TypeError(f"random integers cannot have dtype {dtype}")
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if isinstance(low, _NUMBER) and isinstance(high, _NUMBER):
            low, high = int(low), int(high) + endpoint
            if low < least or high - 1 > most:
                raise ValueError(f"integers from {low} to {high - 1} are out of bounds for {dtype}")
            if high > _INT64_MAX:
                raise NotImplementedError("random integers must be below 2**63 - 1")
            drawn = _native.integers(
                self._state, low, high, *_layout(size, None if dtype.kind == "b" else dtype, chunks)
            )
            return _native.astype(drawn, dtype)
        low, high = _native.astype(low, np.int64), _native.astype(high, np.int64) + int(endpoint)
        # The remainder of 63 random bits is uniform to a part in a million only while the range has at most 43.
        is_wide = _native.astype(high, float) - low > 2.0**43
        faults = (low >= high) | (low < least) | (high - 1 > min(most, _INT64_MAX)) | is_wide
        _refuse(faults, f"arrays of bounds must have low < high, fit {dtype}, and be at most 2**43 apart")
        bits = _native.integers(self._state, 0, _INT64_MAX, *_layout(_shape(size, low, high), None, chunks))
        return _native.astype(low + bits % (high - low), dtype)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        chunks: Any = None,
    ) -> ndarray:
        """Elements along an axis of `a`, or integers below it, with equal probabilities or with those in `p`."""
        if isinstance(a, int | np.integer):
            return _native.choice(self._state, a, _shape(size), replace, p, native_chunks(chunks, _shape(size)))
        a = asarray(a)
        if a.ndim == 0:
            return self.choice(operator.index(a), size, replace, p, chunks=chunks)
        return _native.take(a, self.choice(_length(a, axis), size, replace, p, chunks=chunks), axis)

    def permutation(self, x: Any, axis: int = 0, *, chunks: Any = None) -> ndarray:
        """A copy in a random order along an axis, or the integers below `x` in a random order."""
        if isinstance(x, int | np.integer):
            return _native.permutation(self._state, x, native_chunks(chunks, x))
        x = asarray(x)
        length = _length(x, axis)
        shuffled = _native.take(x, _native.permutation(self._state, length, (x.chunks[axis],)), axis)
        return shuffled if chunks is None else shuffled.rechunk(chunks)

    def shuffle(self, x: ndarray, axis: int = 0) -> None:
        """Puts a shoal array in a random order along an axis, in place."""
        if not isinstance(x, ndarray):
            raise TypeError(f"shuffle changes a shoal array, not a {type(x).__name__}; use NumPy's for that")
        x[...] = self.permutation(x, axis)


def _length(a: ndarray, axis: int) -> int:
    return a.shape[np.lib.array_utils.normalize_axis_index(axis, a.ndim)]


class Generator(_Distributions):
    """A stream of random arrays, with the methods of NumPy's Generator. `default_rng` makes one."""

    def random(self, size: Any = None, dtype: Any = None, *, chunks: Any = None) -> ndarray:
        """Floats from 0 up to, but without, 1."""
        return self.uniform(0.0, 1.0, size, chunks, dtype=dtype)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
        *,
        chunks: Any = None,
    ) -> ndarray:
        """Integers from `low` up to `high`, or from 0 up to `low`. With `endpoint`, the upper bound is among them."""
        return self._integers(low, high, size, dtype, endpoint, chunks)


class RandomState(_Distributions):
    """A stream of random arrays, with the methods of NumPy's RandomState."""

    def seed(self, seed: Any = None) -> None:
        """Starts the stream anew from this seed, or from the system's entropy."""
        self._state = _seeded(seed)

    def random_sample(self, size: Any = None, chunks: Any = None, *, dtype: Any = None) -> ndarray:
        """Floats from 0 up to, but without, 1."""
        return self.uniform(0.0, 1.0, size, chunks, dtype=dtype)

    random = random_sample

    def rand(self, *shape: int, chunks: Any = None, dtype: Any = None) -> ndarray:
        """Floats from 0 up to, but without, 1. Each argument is the length of an axis."""
        return self.uniform(0.0, 1.0, shape, chunks, dtype=dtype)

    def randn(self, *shape: int, chunks: Any = None, dtype: Any = None) -> ndarray:
        """Standard normal floats. Each argument is the length of an axis."""
        return self.normal(0.0, 1.0, shape, chunks, dtype=dtype)

    def randint(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, *, chunks: Any = None
    ) -> ndarray:
        """Integers from `low` up to, but without, `high`, or from 0 up to `low`."""
        return self._integers(low, high, size, dtype, False, chunks)


def default_rng(seed: Any = None) -> Generator:
    """A Generator from an integer, a sequence of integers, a SeedSequence or the system's entropy."""
    return seed if isinstance(seed, Generator) else Generator(seed)


_shared = RandomState()
choice = _shared.choice
exponential = _shared.exponential
lognormal = _shared.lognormal
multivariate_normal = _shared.multivariate_normal
normal = _shared.normal
permutation = _shared.permutation
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_sample = _shared.random_sample
seed = _shared.seed
shuffle = _shared.shuffle
standard_exponential = _shared.standard_exponential
standard_normal = _shared.standard_normal
uniform = _shared.uniform

if not TYPE_CHECKING:
    __getattr__ = _errors.lacking(__name__)
