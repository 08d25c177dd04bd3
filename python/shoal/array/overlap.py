"""Dask's other place for `map_overlap`."""

from typing import TYPE_CHECKING

from shoal._errors import lacking
from shoal.array._blocks import map_overlap

__all__ = ["map_overlap"]

if not TYPE_CHECKING:
    __getattr__ = lacking(__name__)
