"""Discrete Fourier transforms, along axes of any length and with any chunks."""

from typing import Any

from shoal import _native
from shoal.array._chunks import native_chunks
from shoal.array._info import check_device
from shoal.array._ndarray import ndarray

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

_NORMS = {None: 0, "backward": 0, "ortho": 1, "forward": 2}


def _norm(name: str | None) -> int:
    if name not in _NORMS:
        raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', not {name!r}")
    return _NORMS[name]


def _listed(numbers: Any) -> Any:
    return tuple(numbers) if hasattr(numbers, "__iter__") else numbers


def fft(a: Any, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> ndarray:
    """The discrete Fourier transform along an axis, which is cut or filled with zeros to length `n`."""
    return _native.fft(a, n, axis, _norm(norm))


def ifft(a: Any, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> ndarray:
    """The inverse of `fft`."""
    return _native.ifft(a, n, axis, _norm(norm))


def rfft(a: Any, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> ndarray:
    """The n // 2 + 1 frequencies of a real signal that are not negative."""
    return _native.rfft(a, n, axis, _norm(norm))


def irfft(a: Any, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> ndarray:
    """The real signal of length `n` that has these frequencies. By default its length is even."""
    return _native.irfft(a, n, axis, _norm(norm))


def hfft(a: Any, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> ndarray:
    """The real spectrum of a Hermitian signal, of which the first half is given."""
    return _native.hfft(a, n, axis, _norm(norm))


def ihfft(a: Any, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> ndarray:
    """The inverse of `hfft`."""
    return _native.ihfft(a, n, axis, _norm(norm))


def fftn(a: Any, s: Any = None, axes: Any = None, norm: str | None = "backward") -> ndarray:
    """The transform along these axes, by default all, which are cut or filled with zeros to the lengths `s`."""
    return _native.fftn(a, _listed(s), _listed(axes), _norm(norm))


def ifftn(a: Any, s: Any = None, axes: Any = None, norm: str | None = "backward") -> ndarray:
    """The inverse of `fftn`."""
    return _native.ifftn(a, _listed(s), _listed(axes), _norm(norm))


def rfftn(a: Any, s: Any = None, axes: Any = None, norm: str | None = "backward") -> ndarray:
    """The transform of a real signal along these axes, of which the last is halved."""
    return _native.rfftn(a, _listed(s), _listed(axes), _norm(norm))


def irfftn(a: Any, s: Any = None, axes: Any = None, norm: str | None = "backward") -> ndarray:
    """The inverse of `rfftn`."""
    return _native.irfftn(a, _listed(s), _listed(axes), _norm(norm))


def fft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: str | None = "backward") -> ndarray:
    """As `fftn`, by default along the last two axes."""
    return fftn(a, s, axes, norm)


def ifft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: str | None = "backward") -> ndarray:
    """As `ifftn`, by default along the last two axes."""
    return ifftn(a, s, axes, norm)


def rfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: str | None = "backward") -> ndarray:
    """As `rfftn`, by default along the last two axes."""
    return rfftn(a, s, axes, norm)


def irfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: str | None = "backward") -> ndarray:
    """As `irfftn`, by default along the last two axes."""
    return irfftn(a, s, axes, norm)


def fftfreq(n: int, d: float = 1.0, *, dtype: Any = None, device: Any = None, chunks: Any = None) -> ndarray:
    """The frequency of each element of `fft`, for `n` samples that are `d` apart."""
    check_device(device)
    return _native.fftfreq(n, d, False, dtype, native_chunks(chunks, n, dtype))


def rfftfreq(n: int, d: float = 1.0, *, dtype: Any = None, device: Any = None, chunks: Any = None) -> ndarray:
    """The frequency of each element of `rfft`, for `n` samples that are `d` apart."""
    check_device(device)
    return _native.fftfreq(n, d, True, dtype, native_chunks(chunks, n // 2 + 1, dtype))


def fftshift(x: Any, axes: Any = None) -> ndarray:
    """Moves frequency 0 to the middle of these axes, by default all."""
    return _native.fftshift(x, _listed(axes))


def ifftshift(x: Any, axes: Any = None) -> ndarray:
    """The inverse of `fftshift`."""
    return _native.ifftshift(x, _listed(axes))
