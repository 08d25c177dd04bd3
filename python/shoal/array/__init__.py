"""NumPy's functions, on arrays that a cluster computes. It follows the array API standard, and has Dask's names too."""

# ruff: noqa: F403
from typing import TYPE_CHECKING

from shoal import _errors
from shoal.array import _display as _display
from shoal.array import _indexing as _indexing
from shoal.array import _keys as _keys
from shoal.array import _protocols as _protocols
from shoal.array import fft as fft
from shoal.array import lib as lib
from shoal.array import linalg as linalg
from shoal.array import overlap as overlap
from shoal.array import random as random
from shoal.array._applying import *
from shoal.array._blocks import *
from shoal.array._creation import *
from shoal.array._cumulative import *
from shoal.array._curves import *
from shoal.array._differences import *
from shoal.array._elementwise import *
from shoal.array._gufunc import *
from shoal.array._indexing import *
from shoal.array._info import __array_namespace_info__ as __array_namespace_info__
from shoal.array._joining import *
from shoal.array._moments import *
from shoal.array._ndarray import asarray as asarray
from shoal.array._ndarray import ndarray as ndarray
from shoal.array._order import *
from shoal.array._pointwise import *
from shoal.array._products import *
from shoal.array._ranges import *
from shoal.array._reductions import *
from shoal.array._sets import *
from shoal.array._statistics import *
from shoal.array._storage import *
from shoal.array._targets import *
from shoal.array._types import *
from shoal.array._ufunc import ufunc as ufunc
from shoal.array._views import *
from shoal.array._writing import *

__array_api_version__ = "2025.12"
Array = ndarray
# Pickles name these, and must not depend on a private module.
asarray.__module__ = ndarray.__module__ = __name__

if not TYPE_CHECKING:
    __getattr__ = _errors.lacking(__name__)
