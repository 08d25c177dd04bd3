"""Tables on the workers, with the names of dask.dataframe. It needs pandas, whose results it gives."""

from typing import TYPE_CHECKING, NoReturn

from shoal._client import compute, persist
from shoal.dataframe import _groupby  # noqa: F401 (frames reach it through this package)
from shoal.dataframe._concat import concat
from shoal.dataframe._creation import from_array, from_arrow, from_dask_array, from_dict, from_pandas
from shoal.dataframe._files import read_csv, read_parquet, read_table, to_parquet
from shoal.dataframe._frame import DataFrame
from shoal.dataframe._merge import merge
from shoal.dataframe._scalar import Scalar
from shoal.dataframe._series import Series

__all__ = [
    "DataFrame", "Scalar", "Series", "compute", "concat", "from_array", "from_arrow", "from_dask_array", "from_dict",
    "from_pandas", "merge", "persist", "read_csv", "read_parquet", "read_table", "to_parquet",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> NoReturn:
        raise AttributeError(f"shoal.dataframe has no {name!r}. It has {', '.join(__all__)}")
