"""What the array API standard lets a program ask about the namespace. Its one device is the cluster."""

from typing import Any

import numpy as np

from shoal._dtypes import BFLOAT16, DTYPES

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
DEVICE = "cluster"


def check_device(device: Any) -> None:
    if device is not None and device != DEVICE:
        raise ValueError(f"shoal arrays have the device {DEVICE!r}, not {device!r}; .compute() gives a NumPy array")


class Info:
    """The capabilities, devices and dtypes of `shoal.array`."""

    def capabilities(self) -> dict[str, Any]:
        """Which optional parts of the standard work."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": None}

    def default_device(self) -> str:
        """The cluster of the default client."""
        return DEVICE

    def devices(self) -> tuple[str, ...]:
        """The one device."""
        return (DEVICE,)

    def default_dtypes(self, *, device: Any = None) -> dict[str, np.dtype[Any]]:
        """NumPy's defaults, on GPUs too."""
        check_device(device)
        codes = {"real floating": "d", "complex floating": "D", "integral": "l", "indexing": "l"}
        return {kind: np.dtype(code) for kind, code in codes.items()}

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, np.dtype[Any]]:
        """The standard's dtypes of that kind, by their names."""
        check_device(device)
        standard = [each for each in DTYPES if each is not None and each is not BFLOAT16 and each != np.float16]
        return {each.name: each for each in standard if kind is None or np.isdtype(each, kind)}


def __array_namespace_info__() -> Info:
    """The capabilities, devices and dtypes of `shoal.array`."""
    return Info()
