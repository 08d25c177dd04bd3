"""How NumPy's own functions reach shoal's, and how an array leaves through DLPack."""

import sys
from typing import Any

import numpy as np

import shoal
from shoal import _native
from shoal._client import current
from shoal.array._gufunc import apply_gufunc
from shoal.array._ndarray import asarray, deliver, ndarray

# DLPack's numbers for the kinds of device.
_CPU, _CUDA = 1, 2
_SUBMODULES = {"numpy.linalg": "linalg", "numpy.fft": "fft"}
# These are SciPy's.
_SPECIAL_UFUNCS = ("erf", "erfc", "expm1", "log1p", "exp2", "cbrt")


def _on_blocks(ufunc: np.ufunc, inputs: Any) -> Any:
    """Another library's elementwise function, which the workers call on each chunk."""
    operands = [each if type(each) in (int, float, complex) else asarray(each) for each in inputs]
    dtypes = ufunc.resolve_dtypes((*(getattr(each, "dtype", type(each)) for each in operands), *[None] * ufunc.nout))
    signature = "->".join(",".join(["()"] * count) for count in (ufunc.nin, ufunc.nout))
    return apply_gufunc(ufunc, signature, *map(asarray, operands, dtypes), output_dtypes=dtypes[ufunc.nin :])


def array_ufunc(_: ndarray, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    for operand in (*inputs, *options.get("out", ())):
        # A wrapper such as xarray's gets its own turn.
        if hasattr(operand, "__array_ufunc__") and not isinstance(operand, ndarray | np.ndarray):
            return NotImplemented
    name = ufunc.__name__
    is_known = getattr(np, name, None) is ufunc or name in _SPECIAL_UFUNCS
    if not is_known and method == "__call__" and ufunc.signature is None:
        if options.keys() - {"out"} or (options and ufunc.nout > 1):
            raise TypeError(f"on shoal arrays, {name} takes no option but one array as out=")
        return deliver(_on_blocks(ufunc, inputs), options.get("out"))
    own = getattr(shoal.array, name, None) if is_known else None
    if own is None or not hasattr(own, method):
        return NotImplemented
    if len(options.get("out", ())) == 1:
        (options["out"],) = options["out"]
    return getattr(own, method)(*inputs, **options)


def array_function(_: ndarray, function: Any, types: Any, args: Any, options: Any, /) -> Any:
    if not all(issubclass(kind, ndarray | np.ndarray) for kind in types):
        return NotImplemented
    module = function.__module__
    if module not in ("numpy", "numpy.lib.stride_tricks", *_SUBMODULES):
        return NotImplemented
    namespace = getattr(shoal.array, _SUBMODULES[module]) if module in _SUBMODULES else shoal.array
    own = getattr(namespace, function.__name__, None)
    # A subclass of NumPy's array may still have the function.
    if own is None and set(types) <= {ndarray, np.ndarray}:
        raise TypeError(f"shoal lacks {module}.{function.__name__}; compute the array first, as in a.compute()")
    return NotImplemented if own is None else own(*args, **options)


def dlpack_device() -> tuple[int, int]:
    """The current GPU if the workers have GPUs and CuPy or PyTorch is imported, and else the CPU."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if (cupy or torch) and any(worker["gpu_uuid"] for worker in _native.workers(current())):
        if cupy and cupy.cuda.is_available():
            return _CUDA, cupy.cuda.Device().id
        if torch and torch.cuda.is_available():
            return _CUDA, torch.cuda.current_device()
    return _CPU, 0


def _on_gpu(a: ndarray, ordinal: int) -> Any:
    # The memory may have been freed by work that its stream has not finished, so that work must end first.
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        tensor = torch.empty(a.shape, dtype=getattr(torch, a.dtype.name), device=f"cuda:{ordinal}")
        torch.cuda.current_stream(ordinal).synchronize()
    elif cupy := sys.modules.get("cupy"):
        with cupy.cuda.Device(ordinal):
            tensor = cupy.empty(a.shape, a.dtype)
            cupy.cuda.get_current_stream().synchronize()
    else:
        raise BufferError("shoal exports to a GPU in the memory of CuPy or PyTorch; import one of them first")
    _native.compute_into(current(), a, tensor, None)
    return tensor


def to_dlpack(a: ndarray, stream: Any, max_version: Any, device: Any, copy: bool | None) -> Any:
    if copy is False:
        raise BufferError("the chunks of a shoal array cannot become one tensor without a copy")
    kind, ordinal = device or dlpack_device()
    if kind == _CPU:
        return a._values().__dlpack__(max_version=max_version)
    if kind != _CUDA:
        raise BufferError(f"shoal exports to the CPU and to CUDA, not to DLPack's device type {kind}")
    # The values are complete, so the consumer's stream has nothing to wait for.
    return _on_gpu(a, ordinal).__dlpack__(stream=stream)
