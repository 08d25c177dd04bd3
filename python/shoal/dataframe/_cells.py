"""`DataFrame.loc`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from shoal import _native
from shoal.dataframe import _elementwise
from shoal.dataframe._options import is_several, listed
from shoal.dataframe._series import Series
from shoal.dataframe._tabular import column_for, whole_column_for

if TYPE_CHECKING:
    from shoal.dataframe._frame import DataFrame


def is_mask(key: Any) -> bool:
    if isinstance(key, Series | _native.Handle):
        return True
    return is_several(key) and pd.api.types.infer_dtype(key, skipna=False) == "boolean"


class Cells:
    """It takes a mask or `:` for the rows, and then names for the columns."""

    def __init__(self, frame: "DataFrame") -> None:
        self._frame = frame

    def _parts(self, key: Any) -> tuple[Any, Any]:
        rows, labels = key if isinstance(key, tuple) else (key, slice(None))
        rows = rows(self._frame) if callable(rows) else rows
        if isinstance(labels, slice):
            columns = self._frame.columns
            labels = list(columns[columns.slice_indexer(labels.start, labels.stop, labels.step)])
        elif is_mask(labels):
            labels = list(self._frame.columns[np.asarray(labels)])
        if isinstance(rows, slice) and rows == slice(None):
            return None, labels
        if not is_mask(rows):
            raise NotImplementedError("shoal's loc selects rows only by a mask or by `:`, not by an index")
        return rows, labels

    def __getitem__(self, key: Any) -> Any:
        rows, labels = self._parts(key)
        return self._frame[labels] if rows is None else self._frame[labels][rows]

    def __setitem__(self, key: Any, value: Any) -> None:
        (rows, labels), frame = self._parts(key), self._frame
        if rows is None:
            frame[labels] = value
            return
        if is_several(value) and not isinstance(value, Series | pd.Series):
            raise NotImplementedError("shoal assigns through a mask only one value, or a Series of the frame's rows")
        table, mask = frame._table, _elementwise.fillna(whole_column_for(frame._table, rows), False)
        for label in listed(labels):
            if label in table.columns:
                other = column_for(table, value, beside=table.columns[label])
                column = _elementwise.where(table.columns[label], _elementwise.unary("invert", mask), other)
            else:
                column = _elementwise.where(whole_column_for(table, value), mask, None)
            table = table.with_column(label, column)
        frame._table = table
