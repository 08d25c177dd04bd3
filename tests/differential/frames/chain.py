"""Runs each line of a program with pandas and with shoal, and compares the results.

Values, names, dtypes and the order of rows must agree, but for what docs/dataframe.md lists under "Differences from
pandas". Floats that an aggregation made may differ by rounding, so pandas goes on from shoal's values.
"""

import numpy as np
import pandas as pd
import shoal.dataframe as dd


class PandasRefuses(Exception):
    """The case ends here, without a verdict on this line."""


def has_keys(result):
    """Whether shoal stores this index."""
    return any(name is not None for name in result.index.names) or result.index.dtype != np.int64


def _in_listed_dtype(found, expected, declared, source):
    """pandas' values in shoal's dtype, if the manual lists that difference."""
    ours, theirs = found.dtype, expected.dtype
    if isinstance(ours, pd.CategoricalDtype) or isinstance(theirs, pd.CategoricalDtype) or ours == theirs:
        return expected
    both = ours.kind + theirs.kind
    # pandas picks these dtypes by the values.
    if "groupby" in source and (ours, theirs) == (np.float32, np.float64):
        return expected.astype(ours)
    is_sum = "sum" in source and both in ("ii", "uu", "ib")
    is_filled = any(word in source for word in ("where", "mask", "fillna", "loc[", "//", "%"))
    was_missing = declared.kind in "iub" and theirs.kind in "fO"
    is_empty = expected.isna().all()
    if (
        str(theirs).endswith("[pyarrow]")
        or is_sum
        or was_missing
        or is_empty
        or (is_filled and set(both) <= set("iuf"))
    ):
        converted = expected.astype(ours)
        return converted if is_empty or converted.astype(theirs).equals(expected) else expected
    return expected


def _tolerance(frames):
    """Sums lose what is small beside their largest term."""
    dtypes = [str(dtype).lower() for frame in frames for dtype in frame.dtypes]
    return {"rtol": 1e-4, "atol": 1e-3} if "float32" in dtypes else {"rtol": 1e-9, "atol": 1e-9}


def _require_equal(subject, found, expected, **closeness):
    assert found.dtype == expected.dtype, f"{subject} has {found.dtype!r}, not {expected.dtype!r}"
    if isinstance(found.dtype, pd.CategoricalDtype):
        assert found.cat.categories.equals(expected.cat.categories), f"{subject} has its categories in another order"
        found, expected = (each.cat.codes.astype(int) for each in (found, expected))
    pd.testing.assert_series_equal(
        found, expected, check_index=False, obj=subject, **closeness or {"check_exact": True}
    )


class Chain:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.story = []
        self.results = self.rows = 0
        self.expected = {"np": np, "pd": pd, "lib": pd}
        self.lazy = {"np": np, "pd": pd, "lib": dd}

    def give(self, name, frame, lengths):
        """With partitions of these lengths, of which some may be 0."""
        self.story.append(f"{name} = partitions of {lengths} rows of {frame.dtypes.astype(str).to_dict()}")
        ends = np.cumsum(lengths)
        parts = [frame[end - length : end].reset_index(drop=True) for length, end in zip(lengths, ends, strict=True)]
        self.expected[name], self.lazy[name] = frame, dd.concat(parts, ignore_index=True)
        self._compare(name, name, False, None, ())

    def run(self, name, source, *, in_pandas=None, is_rounded=False, order=None, mixed_keys=()):
        """`name = source`. Rows that may come in any order are sorted by the columns `order`.

        `mixed_keys` were joined with keys of another dtype, and may have either dtype, or the common one.
        """
        self.story.append(f"{name} = {source}")
        try:
            self.expected[name] = eval(in_pandas or source, self.expected)
        except (TypeError, ValueError, NotImplementedError, OverflowError) as error:
            self.story.append(f"pandas refuses: {error!r}")
            raise PandasRefuses from error
        self.lazy[name] = eval(source, self.lazy)
        self._compare(name, source, is_rounded, order, mixed_keys)

    def _compare(self, name, source, is_rounded, order, mixed_keys):
        expected, lazy = self.expected[name], self.lazy[name]
        found = lazy.compute()
        self.results += 1
        if not isinstance(expected, pd.Series | pd.DataFrame):
            self._compare_value(found, expected)
            return
        assert type(found) is type(expected), f"a {type(found).__name__} is no {type(expected).__name__}"
        assert len(lazy) == len(found) == len(expected), f"{len(lazy)} and {len(found)} rows are not {len(expected)}"
        self.rows += len(found)
        ours, theirs = (each.to_frame(repr(each.name)) if each.ndim == 1 else each for each in (found, expected))
        assert list(ours.columns) == list(theirs.columns), f"{list(ours.columns)} are not {list(theirs.columns)}"
        if not has_keys(expected):
            assert not has_keys(found) and isinstance(found.index, pd.RangeIndex), f"the index is {found.index}"
            theirs = theirs.reset_index(drop=True)
        theirs = theirs.astype({label: ours[label].dtype for label in mixed_keys})
        if order:
            ours, theirs = (each.sort_values(order, ignore_index=not has_keys(each)) for each in (ours, theirs))
        inputs = [each for each in self.expected.values() if isinstance(each, pd.DataFrame)]
        closeness = _tolerance([*inputs, theirs]) if is_rounded else {}
        declared = lazy.dtypes if found.ndim == 2 else [getattr(lazy, "dtype", found.dtype)]
        assert ours.index.names == theirs.index.names, f"{ours.index.names} are not {theirs.index.names}"
        for level in range(ours.index.nlevels):
            mine, wanted = (pd.Series(each.index.get_level_values(level)) for each in (ours, theirs))
            _require_equal(f"level {level} of the index", mine, _in_listed_dtype(mine, wanted, mine.dtype, ""))
        for label, dtype in zip(ours.columns, declared, strict=True):
            mine, wanted = ours[label], _in_listed_dtype(ours[label], theirs[label], dtype, source)
            assert dtype == mine.dtype or dtype.kind in "iub", f"the column {label!r} was said to have {dtype}"
            _require_equal(f"the column {label!r}", mine, wanted, **closeness)
        self.expected[name] = found if has_keys(found) or order else found.set_axis(expected.index)

    def _compare_value(self, found, expected):
        if pd.isna(found) or pd.isna(expected):
            assert pd.isna(found) and pd.isna(expected), f"{found!r} is not {expected!r}"
        elif isinstance(expected, float | np.floating):
            inputs = [each for each in self.expected.values() if isinstance(each, pd.DataFrame)]
            assert np.isclose(found, expected, **_tolerance(inputs)), f"{found!r} is not {expected!r}"
        else:
            assert found == expected, f"{found!r} is not {expected!r}"
