"""Frames go to and come from other libraries, through Arrow's streams and through files."""

import numpy as np
import pytest

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
dd = pytest.importorskip("shoal.dataframe")
pytestmark = pytest.mark.usefixtures("client")

GIVEN = pd.DataFrame(
    {
        "id": np.array([2**63 - 1, -(2**63), 0, 5]),
        "big": pd.array([2**64 - 1, None, 0, 1], "UInt64"),
        "x": np.array([1.5, np.nan, -2, 0], np.float32),
        "flag": pd.array([True, None, False, True]),
        "city": ["Łódź", None, "", "Oslo"],
        "kind": pd.Categorical(["b", "a", None, "b"]),
        "time": pd.to_datetime(["2024-03-31 03:00", None, "1960-01-01 00:00", "2024-01-01 12:00"]).tz_localize(
            "Europe/Oslo"
        ),
    }
)
TABLE = pa.table(GIVEN)


@pytest.fixture
def df():
    return dd.from_pandas(GIVEN, npartitions=3)


def test_pyarrow_and_pandas_read_a_frame(df):
    assert pa.table(df).to_pydict() == TABLE.to_pydict()
    pd.testing.assert_frame_equal(pd.DataFrame.from_arrow(df), GIVEN)


def test_the_keys_of_groups_leave_as_columns(df):
    assert pa.table(df.groupby("kind").id.count()).to_pydict() == {"kind": ["a", "b"], "id": [1, 2]}


def test_a_table_or_a_reader_of_pyarrow_becomes_a_frame():
    pd.testing.assert_frame_equal(dd.from_arrow(TABLE, npartitions=2).compute(), GIVEN)
    reader = pa.RecordBatchReader.from_batches(TABLE.schema, (batch for batch in TABLE.to_batches(1)))
    pd.testing.assert_frame_equal(dd.from_arrow(reader).compute(), GIVEN)


def test_columns_that_pandas_holds_in_arrow_become_nullable():
    given = GIVEN.drop(columns="kind")
    found = dd.from_pandas(pa.table(given).to_pandas(types_mapper=pd.ArrowDtype)).compute()
    pd.testing.assert_frame_equal(found, given.astype({"id": "Int64", "x": "Float32", "city": "string"}))


def test_a_stream_that_fails_gives_its_reason():
    def batches():
        yield from TABLE.to_batches()
        raise RuntimeError("the source broke")

    with pytest.raises(OSError, match="the source broke"):
        dd.from_arrow(pa.RecordBatchReader.from_batches(TABLE.schema, batches()))


def test_a_complex_column_is_refused_by_name(df):
    with pytest.raises(ValueError, match="wave"):
        df.assign(wave=1j).__arrow_c_stream__()


def test_polars_reads_and_gives_frames(df):
    polars = pytest.importorskip("polars")
    theirs = polars.DataFrame(df)
    assert theirs.to_dict(as_series=False) == TABLE.to_pydict()
    assert pa.table(dd.from_arrow(theirs)).to_pydict() == TABLE.to_pydict()


def test_duckdb_reads_and_gives_frames(df):
    with pytest.importorskip("duckdb").connect() as database:
        assert database.sql("select count(city), max(big) from df").fetchall() == [(3, 2**64 - 1)]
        assert pa.table(dd.from_arrow(database.sql("select * from df"))).to_pydict() == TABLE.to_pydict()


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ([("id", ">=", 0), ("x", "<", 1)], [2, 3]),
        ([[("city", "==", "Oslo")], [("id", "<", np.int64(0))]], [1, 3]),
        ([("city", "in", {"Łódź", ""})], [0, 2]),
        ([("id", "not in", [0, 5])], [0, 1]),
        ([("id", "in", [])], []),
        ([("id", "not in", [])], [0, 1, 2, 3]),
        ([[("id", "not in", [])], [("id", "=", 0)]], [0, 1, 2, 3]),
        ([("time", ">", pd.Timestamp("2024-02-01", tz="UTC"))], [0]),
    ],
)
def test_parquet_takes_the_filters_of_pyarrow(df, tmp_path, filters, kept):
    df.to_parquet(tmp_path / "table", engine="pyarrow")
    found = dd.read_parquet(tmp_path / "table", columns=["city", "id"], filters=filters).compute()
    pd.testing.assert_frame_equal(found, GIVEN.loc[kept, ["city", "id"]].reset_index(drop=True))


def test_parquet_gets_the_keys_of_groups_unless_told_not_to(df, tmp_path):
    counts = df.groupby("city")[["x"]].count()
    pending = counts.to_parquet(tmp_path / "with", compute=False)
    assert not (tmp_path / "with").exists()
    dd.compute(pending)
    dd.to_parquet(counts, tmp_path / "without", write_index=False, compression=None)
    assert [list(pd.read_parquet(tmp_path / name)) for name in ("with", "without")] == [["city", "x"], ["x"]]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"usecols": ["c", "a"], "parse_dates": ["c"]},
        {"usecols": [0, 1], "dtype": {1: "category"}},
        {"dtype": str},
        {"dtype": {"a": "Int16"}, "na_values": "y"},
        {"header": None, "skiprows": 1},
        {"header": 0, "names": ["p", "q", "r"], "usecols": ["p", "q"]},
        {"header": 1},
    ],
)
def test_csv_takes_the_options_of_pandas(tmp_path, options):
    path = tmp_path / "table.tsv"
    path.write_text("a\tb\tc\n1\tx\t2024-01-01\n\ty\t2024-01-02\n3\tz\t2024-01-03\n")
    pd.testing.assert_frame_equal(
        dd.read_table(path, blocksize="1MB", **options).compute(), pd.read_table(path, **options)
    )
