import datetime
import decimal

import numpy as np
import pytest
import shoal

pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")
dd = pytest.importorskip("shoal.dataframe")

pytestmark = pytest.mark.usefixtures("client")
ROWS = 200
IS_NULL = np.random.default_rng(1).random(ROWS) < 0.3
WORDS = [None if is_null else "é" * (i % 9) + "x" * (i % 4) for i, is_null in enumerate(IS_NULL)]


def through_shoal(source, **options):
    return pa.table(dd.from_arrow(source, **options))


def in_uneven_batches(column):
    """They begin within a byte of their bitmaps, and one is empty."""
    whole = pa.record_batch({"x": column})
    return pa.Table.from_batches([whole[3:10], whole[10:10], whole[10:171], whole[171:]])


@pytest.mark.parametrize("has_nulls", [False, True])
@pytest.mark.parametrize(
    "kind",
    [
        "bool",
        "int8",
        "uint16",
        "int32",
        "uint64",
        "float16",
        "float32",
        "float64",
        "M8[s]",
        "M8[ms]",
        "M8[us]",
        "M8[ns]",
    ],
)
def test_numbers_and_times_come_back_with_their_nulls(kind, has_nulls):
    values = (np.arange(ROWS) % 3 * np.arange(ROWS) % 100).astype(kind)
    table = in_uneven_batches(pa.array(values, mask=IS_NULL if has_nulls else None))
    found = through_shoal(table, npartitions=3)
    found.validate(full=True)
    assert found["x"].equals(table["x"])


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_every_kind_of_string_comes_back(kind):
    found = through_shoal(in_uneven_batches(pa.array(WORDS, kind)))
    found.validate(full=True)
    assert found["x"].type == pa.large_string()
    assert found["x"].to_pylist() == WORDS[3:]


@pytest.mark.parametrize("index", [pa.int8(), pa.uint16(), pa.int64()])
def test_dictionaries_may_differ_and_have_null_or_repeated_entries(index):
    chunks = [
        pa.DictionaryArray.from_arrays(pa.array([3, 0, None, 1, 2], index), ["b", None, "a", "b"]),
        pa.DictionaryArray.from_arrays(pa.array([1, 0], index), ["c", "a", "unused"]),
    ]
    found = through_shoal(pa.table({"x": pa.chunked_array(chunks)}))
    found.validate(full=True)
    assert found["x"].to_pylist() == ["b", "b", None, None, "a", "a", "c"]
    assert found["x"].chunk(0).dictionary.to_pylist() == ["a", "b", "c", "unused"]


def test_the_offset_of_a_struct_applies_to_its_columns():
    rows = pa.StructArray.from_arrays([pa.array(range(ROWS), mask=IS_NULL), pa.array(WORDS)], ["n", "s"])[13:90]
    assert through_shoal(pa.chunked_array([rows])).to_pylist() == rows.to_pylist()


def test_dates_zones_and_the_null_type_have_types_of_shoal():
    zoned = pa.array([5, None], pa.timestamp("us", "Europe/Oslo"))
    days = [datetime.date(1969, 7, 20), None]
    found = through_shoal(pa.table({"z": zoned, "d": days, "e": pa.array(days, pa.date64()), "n": pa.nulls(2)}))
    midnight = pa.array(days).cast(pa.timestamp("ms"))
    assert found.equals(pa.table({"z": zoned, "d": midnight, "e": midnight, "n": pa.nulls(2, pa.float64())}))


def test_pandas_gets_its_nullable_dtypes_back():
    kinds = {"a": "Int8", "b": "UInt64", "c": "Float32", "d": "boolean", "e": "string", "f": "float64", "g": "str"}
    frame = pd.DataFrame({name: pd.array([1, None, 0], dtype=kind) for name, kind in kinds.items()}, index=[7, 3, 5])
    frame["h"] = pd.Categorical(["x", None, "y"])
    frame["i"] = pd.to_datetime(["2024-01-05", None, "2024-01-06"], utc=True)
    pd.testing.assert_frame_equal(through_shoal(pa.table(frame)).to_pandas(), frame.reset_index(drop=True))


@pytest.mark.parametrize(
    ("column", "name"),
    [
        (pa.array([[1]]), "list"),
        (pa.array([b"x"]), "binary"),
        (pa.array([decimal.Decimal("1.5")]), r"decimal\(2,1"),
        (pa.array([1]).dictionary_encode(), "dictionary of int64"),
        (pa.array(pd.Categorical(["low"], ["low", "high"], ordered=True)), "ordered dictionary"),
        (pa.array(pd.period_range("2024-01", periods=1, freq="M").array), "pandas.period"),
    ],
)
def test_an_unsupported_column_fails_only_a_call_that_uses_it(column, name):
    frame = dd.from_arrow(pa.table({"odd": column, "n": [5]}))
    assert frame["n"].sum().compute() == 5
    with pytest.raises(shoal.Error, match=f'"odd".*{name}'):
        pa.table(frame)


def test_a_complex_column_is_refused_by_name():
    frame = dd.from_arrow(pa.table({"n": [1.0]})).astype("complex128")
    with pytest.raises(shoal.Error, match='"n" is complex128'):
        pa.table(frame)


def test_the_error_of_a_stream_reaches_the_user():
    batch = pa.record_batch({"n": [1]})

    def batches():
        yield batch
        raise ValueError("the disk is gone")

    with pytest.raises(shoal.Error, match="the disk is gone"):
        dd.from_arrow(pa.RecordBatchReader.from_batches(batch.schema, batches()))


def test_repeated_names_are_refused():
    with pytest.raises(shoal.Error, match='two columns are named "a"'):
        dd.from_arrow(pa.table([[1], [2]], names=["a", "a"]))


def test_a_stream_without_batches_keeps_its_columns():
    schema = pa.schema({"n": pa.int16(), "s": pa.large_string()})
    assert through_shoal(pa.Table.from_batches([], schema)).equals(schema.empty_table())


def test_a_long_table_has_several_partitions_and_leaves_in_several_batches():
    numbers = np.arange(1_100_000, dtype="int32")
    table = pa.table({"n": numbers, "s": pa.array(numbers // 1000).cast(pa.large_string())})
    frame = dd.from_arrow(pa.Table.from_batches(table.to_batches(70_001)))
    found = pa.table(frame)
    assert frame.npartitions > 1
    assert found["n"].num_chunks > 1
    assert found.equals(table)


def test_polars_and_duckdb_exchange_tables_with_shoal():
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    source = polars.DataFrame({"n": range(ROWS), "s": WORDS}).with_columns(c=polars.col("s").cast(polars.Categorical))
    frame = dd.from_arrow(source)
    assert polars.DataFrame(frame).rows() == source.rows()
    assert through_shoal(duckdb.from_arrow(frame).filter("n < 9"))["s"].to_pylist() == WORDS[:9]
