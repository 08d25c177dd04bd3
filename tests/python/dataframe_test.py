"""The spellings of a Dask user's programs. tests/differential/frames covers the values of the operations."""

import asyncio
import datetime

import numpy as np
import pytest
import shoal
import shoal.array as da

pd = pytest.importorskip("pandas")
dd = pytest.importorskip("shoal.dataframe")
pytestmark = pytest.mark.usefixtures("client")

SALES = pd.DataFrame(
    {
        "shop": [3, 1, 2, 1, 3, 3, 7, 1],
        "city": ["Oslo", "Łódź", None, "Łódź", "Oslo", "Bern", "Bern", "Oslo"],
        "amount": [2.5, np.nan, 4.0, 1.0, 8.0, 2.5, -1.0, 6.0],
        "units": [1, 2, 3, 4, 5, 6, 7, 8],
        "day": pd.to_datetime(["2024-03-01", "2024-03-02", None, "2024-03-02"] * 2),
    }
)
SHOPS = pd.DataFrame({"shop": [1, 2, 3, 4], "owner": list("abcd"), "units": [10, 20, 30, 40]})
SIZES = pd.CategoricalDtype(["small", "medium", "large", "unused"], ordered=True)


def run(program, frame, library):
    names = {"df": frame, "shops": SHOPS, "lib": library, "np": np, "pd": pd, "datetime": datetime, "SIZES": SIZES}
    *statements, last = program.split("; ")
    exec("\n".join(statements), names)
    return eval(last, names)


def assert_same(found, expected):
    if not isinstance(expected, pd.Series | pd.DataFrame):
        assert found == expected or found == pytest.approx(expected)
        return
    if expected.index.names == [None] and expected.index.dtype == np.int64:
        expected = expected.reset_index(drop=True)
    (pd.testing.assert_series_equal if expected.ndim == 1 else pd.testing.assert_frame_equal)(found, expected)


PROGRAMS = """
df.loc[df.amount > 2, ['city', 'units']]
df.loc[lambda d: d.city.notnull(), 'units']
df.loc[:, 'city':'units']
df[df.units.values % 2 == 0]
df[[True, False] * 4]
df[df.amount > 0][df.shop != 1]
df.sort_values('amount', kind='stable').assign(twice=df.units * 2)
df.dropna().drop_duplicates('shop').assign(was=df.city)
df[df.shop > 1].amount + df[df.shop > 1].units
df['z'] = df.units * 2; df['w'] = 'text'; del df['day']; df.units = 0; df
df['z'] = pd.Series(range(8)); df['y'] = list('abcdefgh'); df['t'] = pd.Timestamp('2020-01-01', tz='UTC'); df
df.loc[df.units > 4, 'amount'] = 0; df.loc[df.units > 6, 'new'] = 1.5; df
df[['p', 'q']] = df[['units', 'amount']]; df
df['units'] += 1; df
df.columns = [0, 1, 2, 3, 4]; df[df[0] > 1].groupby(1)[[2, 3]].sum()
df.assign(a=lambda d: d.units + 1, b=lambda d: d.a * d.amount)
df.drop(['day', 'city'], axis=1).rename(columns=str.upper)
df.fillna({'amount': df.amount.mean(), 'city': 'none', 'day': pd.Timestamp('2000-01-01')})
df[['amount', 'units']].fillna(df[['amount', 'units']].mean())
df.amount.fillna(df.units)
df.merge(shops, on='shop')[['owner', 'amount']].fillna(0)
df[df.day >= '2024-03-02']
df[df.day < datetime.datetime(2024, 3, 2)]
df[df.day.isin([np.datetime64('2024-03-02')]) | (df.city == 1) | (df.shop == None)]
df[df.city.between('Bern', 'Oslo', inclusive='right') & ~df.shop.isin({1})]
df[df.shop.isin(df[df.units > 6].shop)]
df.city.isin(['Oslo', None])
df.isin([1, 'Oslo'])
df.units.astype('int16') - df.amount.astype('float32').max()
(df.amount - df.amount.mean()) / df.amount.std()
df.units.sum() / df.units.count() + 1
np.float64(2) * df.amount + np.log1p(df.units) + np.maximum(df.units, 3) + abs(-df.amount)
np.arange(8) - df.units
n = df[['amount', 'units']]; (n - n.mean()) / n.std() + n
n = df[['amount', 'units']]; n.where(n > 2, 0.0)
df.amount.mask(df.amount < 0, df.units)
df.mean(numeric_only=True)
df[['shop', 'units']].sum()
df[['city', 'units', 'day']].max()
df.nunique()
df.isna().any()
df.sum(numeric_only=True)['units']
df.select_dtypes('number').describe()
df.amount.describe()['50%']
df.nlargest(3, 'amount')
df.units.nsmallest(2)
df.city.value_counts(normalize=True)
df.shop.value_counts().reset_index()
df.value_counts(['shop', 'city'])
df.astype({'city': 'category', 'units': 'Int32', 'amount': bool, 'day': 'datetime64[s]'})
df.city.to_frame('town').reset_index()
df.groupby('city').amount.sum().sort_values(ascending=False)
df.groupby('city', dropna=False)[['amount', 'units']].agg(['min', 'mean']).reset_index()
df.groupby('shop').agg({'amount': ['sum', 'max'], 'units': 'count'})['amount']
df.groupby('shop', as_index=False).agg(total=('amount', 'sum'), n=pd.NamedAgg('units', 'size'))
df.groupby(['shop', df.units > 4]).amount.agg(low='min', high=np.max)
df.groupby(df.shop).mean(numeric_only=True)
df.amount.groupby(df.city).median()
df.groupby('city', as_index=False, sort=False).size()
df.groupby('city').amount.sum() / df.groupby('city').units.sum()
g = df.groupby('shop').sum(numeric_only=True); g[g.units > 3].assign(r=g.amount / g.units).sort_values('r')
df.groupby(['shop', 'city']).units.sum().groupby(level='city').max().sort_index(ascending=False)
df.groupby('city').units.sum().loc['Oslo']
df.merge(shops, on='shop', how='outer', suffixes=('', '_shop'), indicator=True)
lib.merge(shops, df, left_on='shop', right_on='units', how='right')
df.merge(shops[['shop', 'owner']])
df.merge(df.groupby('shop').amount.sum().rename('total'), on='shop')
df.merge(df.groupby('shop').amount.sum(), left_on='shop', right_index=True, how='left')
df.groupby('shop').amount.sum().to_frame().merge(df.groupby('shop').units.max(), left_index=True, right_index=True)
df.groupby('shop')[['amount']].sum().merge(shops, on='shop')
df.groupby('shop')[['amount']].sum().merge(shops, left_index=True, right_on='shop')
df.merge(shops, left_on=['shop', 'shop'], right_on=['shop', 'units'], how='left')
g = df.groupby('shop').agg({'amount': ['sum', 'max']}).reset_index(); g.sort_values('shop', ascending=False)
g = df.groupby('shop').agg({'amount': ['sum', 'max']}).reset_index(); g.groupby('shop').sum()
g = df.groupby('shop').agg({'amount': ['sum'], 'units': 'max'}).reset_index(); g.merge(g[['shop']], on='shop')
df.drop(columns='day').assign(amount=df.amount * 3, units=df.units * 5).round(-1)
round(df.amount / 3, 2) + np.round(df.amount.astype('Float64'))
df[['amount', 'units']].clip(5, 2)
df.amount.clip(df.amount.quantile(0.1), df.units)
df.day.clip(upper='2024-03-01 12:00')
df.amount.quantile([0, 0.3, 1])
df.assign(flag=df.units > 4).replace(1, 0)
df.replace([-1, 'Bern'], np.nan)
df.city.replace({'Oslo': 'Bern', 'Bern': 'Oslo', np.nan: 'none'})
df.replace(2.5, 0.5).replace(99, 'text')
df.units.replace(3, 0.5)
n = df.units.astype('Int64').where(df.units > 2); n.isin(n)
df.units.isin([1, 2.0, np.int8(3), '4', None]) | df.city.isin(np.array(['Bern'])) | df.shop.isin(np.arange(2))
lib.concat([df, shops])
lib.concat([df, shops], join='inner', ignore_index=True)
lib.concat([df.amount, df.units])
lib.concat([df.city, df[['units']] * 2], axis=1)
lib.concat([df.groupby('shop').units.sum(), df.groupby('shop').units.max()])
df['size'] = pd.Categorical(['large', 'small', None, 'medium'] * 2, dtype=SIZES); df[df['size'] > 'small']
df['size'] = pd.Categorical(['large', 'small', None, 'medium'] * 2, dtype=SIZES); df.groupby('size').units.sum()
df['size'] = pd.Categorical(['large', 'small', None, 'small'] * 2, dtype=SIZES); df['size'].value_counts()
"""


@pytest.mark.filterwarnings("ignore:Boolean Series key", "ignore:dropping on a non-lexsorted")
@pytest.mark.parametrize("program", PROGRAMS.strip().splitlines())
def test_a_program_gives_the_result_of_pandas(program):
    assert_same(run(program, dd.from_pandas(SALES, npartitions=3), dd).compute(), run(program, SALES.copy(), pd))


@pytest.mark.parametrize(
    ("program", "error", "words"),
    [
        ("df[df.shop > 1].amount + df.units", ValueError, "different rows"),
        ("df.sort_values('amount').units + df.units", ValueError, "different rows"),
        ("df.head(4, compute=False).assign(z=df.tail(4, compute=False).units)", ValueError, "different rows"),
        ("df.groupby('shop').units.sum() + df.shop.value_counts()", ValueError, "different rows"),
        ("s = df.sort_values('amount'); s.assign(z=s.units.compute())", ValueError, "different rows"),
        ("df.fillna(0)", TypeError, "(?s)cannot hold 0.*city"),
        ("df.assign(z=np.arange(3))", ValueError, "8 rows"),
        ("df['amonut']", KeyError, "amonut.*amount"),
        ("df.map_partitions(len)", AttributeError, "map_partitions.*groupby"),
        ("df.city.str", AttributeError, "'str'.*isin"),
        ("df.groupby('shop').apply(len)", AttributeError, "apply.*median"),
        ("lib.read_json", AttributeError, "read_json.*read_csv"),
        ("df.groupby('shop').agg('first')", NotImplementedError, "first.*nunique"),
        ("df.groupby('shop').units.agg(np.std)", NotImplementedError, "std"),
        ("df.groupby('shop').units.var(ddof=0)", NotImplementedError, "ddof=1"),
        ("df.astype({'city': 'category'}).groupby('city', observed=False)", NotImplementedError, "observed"),
        ("df.sum(axis=1)", NotImplementedError, "axis"),
        ("df.amount.sum(skipna=False)", NotImplementedError, "skipna"),
        ("df.dropna(thresh=2)", NotImplementedError, "thresh"),
        ("df.fillna(0, inplace=True)", NotImplementedError, "inplace"),
        ("df.merge(shops, how='cross')", ValueError, "outer"),
        ("df.merge(shops, left_index=True, right_index=True)", NotImplementedError, "no index"),
        ("df.merge(shops, left_on=df.shop, right_on='shop')", NotImplementedError, "names of columns"),
        ("df.city.replace('Oslo', 1)", TypeError, "cannot hold 1"),
        ("(df.units > 1).replace(True, 1)", TypeError, "cannot hold 1"),
        ("df.replace({'shop': {1: 2}})", NotImplementedError, "replace"),
        ("df.round({'amount': 1})", NotImplementedError, "decimals"),
        ("df.day.quantile()", TypeError, "numbers"),
        ("df.day.dt", AttributeError, "ticks"),
        ("df.city.map", AttributeError, "merge"),
        ("df.city.values", TypeError, "city.*compute"),
        ("df.units.values - df.units.mean()", TypeError, "reduce an array"),
        ("df.loc[3]", NotImplementedError, "mask"),
        ("df[df.units]", TypeError, "bools"),
        ("df.city < 1", TypeError, "strings.*numbers"),
        ("df.day < pd.Timestamp('2024-01-01', tz='UTC')", TypeError, "zone"),
        ("df.mean()", ValueError, "city"),
        ("bool(df.units > 1)", ValueError, "ambiguous"),
        ("df.rename(columns={'city': 'shop'})", ValueError, "two columns"),
    ],
)
def test_what_shoal_lacks_fails_at_once(program, error, words):
    with pytest.raises(error, match=words):
        run(program, dd.from_pandas(SALES, npartitions=3), dd)


def test_the_options_that_tune_dask_change_nothing():
    df = dd.from_pandas(SALES, chunksize=3)
    joined = df.merge(SHOPS, on="shop", broadcast=True, shuffle_method="p2p", npartitions=4)
    found = joined.groupby("owner", observed=False).agg({"amount": "sum"}, split_out=2, split_every=4)
    assert_same(found.compute(), SALES.merge(SHOPS, on="shop").groupby("owner").agg({"amount": "sum"}))


def test_a_frame_knows_its_shape_and_types_without_a_client(run_program):
    run_program("""
        import sys
        import shoal
        assert not {"pandas", "pyarrow"} & set(sys.modules)
        import shoal.dataframe as dd
        df = dd.from_dict({"a": [1, 2, 3], "b": list("xyz")}, npartitions=2).assign(c=lambda d: d.a / d.a.sum())
        assert (df.shape, len(df), df.npartitions, list(df.columns)) == ((3, 3), 3, 2, ["a", "b", "c"])
        assert df.shape[0].compute() == 3
        assert list(df.dtypes) == ["int64", "str", "float64"]
        assert "3 rows in 2 partitions" in repr(df) and "'c' of float64" in repr(df.c) and "int64" in repr(df.a.max())
        assert not shoal._client.has_default_client()
    """)


def test_head_and_tail_reach_across_partitions():
    df = dd.from_pandas(SALES, npartitions=8)
    assert_same(df.head(), SALES.head())
    assert_same(df.units.tail(3), SALES.units.tail(3))
    assert_same(df.groupby("city").units.sum().head(2), SALES.groupby("city").units.sum().head(2))
    assert list(df.city.dropna().unique()) == ["Oslo", "Łódź", "Bern"]


@pytest.mark.parametrize(
    "values",
    [
        *(pd.Series([1, 0, 1], dtype=dtype) for dtype in ("bool", "uint64", "int8", "float16", "complex64", "Int64")),
        *(pd.Series([1, None, 0], dtype=dtype) for dtype in ("UInt8", "Float32", "boolean", "float32", "category")),
        *(pd.Series(["b\0", None, ""], dtype=dtype) for dtype in ("str", "string", "category")),
        pd.Series([2**64 - 1, None, 0], dtype="UInt64"),
        pd.Series([True, np.nan, False]),
        pd.Series(["large", None, "small"], dtype=SIZES),
        pd.Series([None] * 3, dtype="str"),
        pd.Series([0, None, 5], dtype="datetime64[s]"),
        *(
            pd.Series([0, None, 5], dtype="datetime64[ns, UTC]").dt.tz_convert(zone)
            for zone in ("UTC", "Asia/Tokyo", "-03:30")
        ),
    ],
    ids=lambda values: str(values.dtype),
)
def test_a_dtype_comes_back_as_it_went(values):
    pd.testing.assert_series_equal(dd.from_pandas(values.rename("x"), npartitions=2).compute(), values.rename("x"))
    if values.dtype != object:
        pd.testing.assert_frame_equal(dd.from_pandas(values[:0].to_frame()).compute(), values[:0].to_frame())


@pytest.mark.parametrize("keys", ["city", "day", ["shop", "city"], pd.Index([9, 7, 5, 3, 1, 1, 2, 0])])
def test_an_index_with_information_is_kept(keys):
    given = SALES.set_index(keys)
    df = dd.from_pandas(given, npartitions=3)
    pd.testing.assert_frame_equal(df[df.units > 2].compute(), given[given.units > 2])
    pd.testing.assert_frame_equal(df.reset_index().compute(), given.reset_index())


def test_a_column_of_another_type_fails_only_a_call_that_needs_it():
    df = dd.from_pandas(SALES.assign(wait=pd.Timedelta("1s"), items=[[1]] * 8), npartitions=2)
    kept = df[df.units > 6].repartition(npartitions=1).persist()
    assert kept.units.sum().compute() == 15
    for name in ("wait", "items"):
        with pytest.raises(ValueError, match=name):
            kept[[name]].compute()


def test_frames_are_copies_on_the_way_in_and_out():
    given = pd.DataFrame({"a": np.arange(4.0)})
    df = dd.from_pandas(given)
    given.loc[0, "a"] = 9
    earlier = df.a
    df["b"] = df.a
    found = df.compute()
    found.loc[1, "a"] = 7
    df["a"] = 0
    assert list(found.b) == list(earlier) == [0, 1, 2, 3]


def test_arrays_become_columns_and_columns_arrays():
    matrix = da.arange(12.0, chunks=6).reshape(6, 2)
    df = dd.from_dask_array(matrix, columns=["x", "y"])
    matrix[0] = -1
    assert isinstance(df.x.values, da.ndarray) and df.npartitions == len(matrix.chunks[0])
    np.testing.assert_array_equal(df.assign(z=da.ones(6)).to_dask_array(lengths=True).sum(axis=0), [30, 36, 6])
    assert dd.from_array(np.arange(5), chunksize=2).npartitions == 3
    assert dd.from_dict({"a": da.arange(3), "b": list("xyz")}).compute().to_dict("list") == {
        "a": [0, 1, 2],
        "b": list("xyz"),
    }
    kept = da.arange(5).persist()
    assert dd.from_dask_array(kept).values._serial == kept._serial


def test_frames_and_arrays_are_computed_and_persisted_together(client):
    df = dd.from_pandas(SALES, npartitions=2)
    total, nested, ones = dd.compute(df.units.sum(), {"frame": df}, da.ones(2))
    assert total == 36 and list(ones) == [1, 1]
    assert_same(nested["frame"], SALES)
    kept, array = shoal.persist(df[df.units > 2], da.ones(2))
    shoal.wait([kept, array])
    assert len(client.who_has(kept.units.values)) == kept.npartitions
    futures = client.compute([kept, kept.units.max()])
    del kept["units"]
    frame, largest = client.gather(futures)
    assert_same(frame, SALES[2:])
    assert largest == 8
    with pytest.raises(TypeError, match="compute"):
        client.submit(len, df)


def test_an_asynchronous_client_awaits_a_frame(client):
    async def main():
        async with shoal.Client(client.cluster, asynchronous=True) as own:
            return await own.compute(await dd.from_pandas(SALES).persist())

    assert_same(asyncio.run(main()), SALES)
