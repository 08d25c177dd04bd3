"""Parquet files on disk, against pandas, pyarrow, Polars and DuckDB."""

import datetime
import decimal
import json
import operator
import os
import re
import subprocess

import numpy as np
import pytest
import shoal

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
dd = pytest.importorskip("shoal.dataframe")

pytestmark = pytest.mark.usefixtures("client")
assert_same = pd.testing.assert_frame_equal


def every_type(rows=10_000):
    random = np.random.default_rng(0)
    holes = random.random(rows) < 0.2
    frame = pd.DataFrame({"bool": random.random(rows) < 0.5})
    for name in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"):
        frame[name] = random.integers(np.iinfo(name).min, np.iinfo(name).max, rows, dtype=name)
    for name in ("float16", "float32", "float64"):
        frame[name] = np.where(holes, np.nan, random.normal(size=rows)).astype(name)
    frame["Int64"] = frame["int64"].astype("Int64").mask(holes)
    frame["boolean"] = frame["bool"].astype("boolean").mask(holes)
    frame["few"] = pd.Series(random.choice(["Łódź", "", "Oslo", "a long name of a town"], rows)).mask(holes)
    frame["many"] = pd.Series([f"{number:x}" for number in random.integers(0, 2**40, rows)]).mask(holes)
    frame["category"] = frame["few"].astype("category")
    frame["time"] = pd.Series(random.integers(-(2**50), 2**50, rows).astype("datetime64[us]")).mask(holes)
    frame["zoned"] = pd.Series(random.integers(0, 2**60, rows).astype("datetime64[ns]")).dt.tz_localize("UTC")
    frame["zoned"] = frame["zoned"].dt.tz_convert("Europe/Oslo")
    return frame


def write(path, options=None, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options or {})
    return path


def damage(path, column, groups=None):
    footer = pq.read_metadata(path)
    with path.open("r+b") as file:
        for group in range(footer.num_row_groups) if groups is None else groups:
            chunk = footer.row_group(group).column(footer.schema.names.index(column))
            file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            file.write(b"\xff" * chunk.total_compressed_size)


def failure_of(work):
    with pytest.raises(shoal.Error) as caught:
        work()
    return f"{caught.value.code}: {caught.value}"


def numbers_in(location, **options):
    return dd.read_parquet(location, **options)["x"].compute().tolist()


@pytest.mark.parametrize(
    "layout",
    [
        {"row_group_size": 900},
        {"use_dictionary": False, "compression": "zstd", "data_page_version": "2.0", "data_page_size": 500},
        {"dictionary_pagesize_limit": 2000, "write_statistics": False, "compression": None, "max_rows_per_page": 700},
    ],
    ids=["small groups", "plain pages", "dictionaries that overflow"],
)
def test_every_type_reads_as_in_pandas_however_the_rows_are_cut(tmp_path, layout):
    every_type().to_parquet(path := tmp_path / "a.parquet", **layout)
    for rows, partitions in [(None, {1}), (2000, {5, 6})]:
        frame = dd.read_parquet(path, partition_rows=rows)
        assert frame.npartitions in partitions
        assert_same(frame.compute(), pd.read_parquet(path), check_categorical="use_dictionary" not in layout)


def test_a_large_row_group_is_cut_and_read_a_few_pages_at_a_time(tmp_path):
    values = np.arange(2_500_000)
    options = {"row_group_size": len(values), "compression": None, "use_dictionary": False}
    frame = dd.read_parquet(write(tmp_path / "a.parquet", options, x=values))
    assert frame.npartitions == 3
    assert np.array_equal(frame["x"].compute(), values)


def test_dates_and_int96_are_timestamps(tmp_path):
    days, times = [datetime.date(1969, 12, 31), None], [datetime.datetime(2020, 2, 29, 1, 2, 3, 4), None]
    path = write(tmp_path / "a.parquet", {"use_deprecated_int96_timestamps": True}, day=days, time=times)
    wanted = {"day": pd.Series(days, dtype="datetime64[ms]"), "time": pd.Series(times, dtype="datetime64[ns]")}
    assert_same(dd.read_parquet(path).compute(), pd.DataFrame(wanted))


def test_an_unsupported_column_fails_only_a_call_that_uses_it(tmp_path):
    ranks = pa.array(pd.Categorical(["low", "high"], ["low", "high"], ordered=True))
    others = {"list": [[1], []], "money": [decimal.Decimal(1), None], "blob": [b"a", b""], "rank": ranks}
    frame = dd.read_parquet(write(tmp_path / "a.parquet", **others, x=[1, 2]))
    assert frame[frame["x"] > 1]["x"].sum().compute() == 2
    for name in others:
        assert f'column "{name}" of "{tmp_path}/a.parquet"' in failure_of(frame[name].compute)


def test_a_column_that_no_call_uses_is_not_read(tmp_path):
    path = write(tmp_path / "a.parquet", x=range(100), y=range(100), text=["a"] * 100)
    damage(path, "y")
    damage(path, "text")
    frame = dd.read_parquet(path)
    assert frame[frame["x"] < 10]["x"].sum().compute() == 45
    for name in ("y", "text"):
        assert f'cannot read "{path}": column "{name}"' in failure_of(frame[name].compute)


def test_a_page_with_a_wrong_checksum_is_refused_on_request(tmp_path):
    options = {"write_page_checksum": True, "compression": None, "write_statistics": False}
    path = write(tmp_path / "a.parquet", options, x=[0x4142434445464748])
    path.write_bytes(path.read_bytes().replace(b"HGFE", b"HGFF"))
    assert_same(dd.read_parquet(path).compute(), pd.read_parquet(path))
    assert "checksum" in failure_of(dd.read_parquet(path, page_checksum_verification=True).compute)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_int96_takes_the_unit_that_is_asked_for_and_warns_if_it_wraps_around(tmp_path, capfd, unit):
    times = [datetime.datetime(9999, 12, 31, 1, 2, 3, 456789), None, datetime.datetime(1969, 1, 1, 0, 0, 0, 5)]
    path = write(tmp_path / "a.parquet", {"use_deprecated_int96_timestamps": True}, time=times)
    with shoal.Client(n_workers=1):  # whose worker writes where capfd reads
        found = dd.read_parquet(path, coerce_int96_timestamp_unit=unit).compute()
    assert_same(found, pd.read_parquet(path, coerce_int96_timestamp_unit=unit))
    warning = f'column "time" of "{path}" .* set coerce_int96_timestamp_unit'
    assert len(re.findall(warning, capfd.readouterr().err)) == (unit == "ns")


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(2020, 1990, -3, name="year"), pd.date_range("2020", periods=10), pd.Index(list("abcdefghij"))],
    ids=["named range", "times", "strings"],
)
def test_an_index_that_holds_data_becomes_a_column(tmp_path, index):
    path = tmp_path / "a.parquet"
    pd.DataFrame({"x": range(10)}, index).to_parquet(path, row_group_size=4)
    wanted = pd.DataFrame({"x": range(10), index.name or "__index_level_0__": index})
    assert_same(dd.read_parquet(path, partition_rows=1).compute(), wanted)
    assert_same(dd.read_parquet(path, filters=[("x", ">", 4)]).compute(), wanted[5:].reset_index(drop=True))


def test_a_range_index_of_more_rows_than_the_file_has_is_left_out(tmp_path):
    whole = pa.Table.from_pandas(pd.DataFrame({"x": range(10)}, pd.RangeIndex(10, name="id")))
    pq.write_table(whole.slice(3), tmp_path / "a.parquet")
    assert list(dd.read_parquet(tmp_path / "a.parquet")) == ["x"]


def test_strings_that_repeat_only_after_many_rows_get_one_code(tmp_path):
    texts = [None if row % 1000 == 0 else f"number {row * 7 % 70_001}" for row in range(150_000)]
    wanted = pd.DataFrame({"text": texts, "row": range(len(texts))})
    wanted.to_parquet(tmp_path / "a.parquet", use_dictionary=False)
    wanted.to_csv(tmp_path / "a.csv", index=False)
    for frame in (dd.read_parquet(tmp_path / "a.parquet"), dd.read_csv(tmp_path / "a.csv"), dd.from_arrow(wanted)):
        assert_same(frame.compute(), wanted)
        assert frame["text"].nunique().compute() == wanted["text"].nunique()
    frame[frame["row"] % 50 == 0].to_parquet(tmp_path / "few")
    assert_same(pd.read_parquet(tmp_path / "few"), wanted[::50].reset_index(drop=True))


def test_a_string_that_is_not_utf8_is_refused_by_name(tmp_path):
    path = write(tmp_path / "a.parquet", text=pa.array([b"caf\xe9"]).view(pa.string()))
    assert 'column "text": "caf\\xe9" is not valid UTF-8' in failure_of(dd.read_parquet(path).compute)


def test_a_column_that_some_files_have_only_in_their_folder_is_not_read_as_missing(tmp_path):
    write(tmp_path / "k=1/a.parquet", x=[1], k=[1])
    lacking = write(tmp_path / "k=2/a.parquet", x=[2])
    frame = dd.read_parquet(tmp_path)
    assert frame["x"].sum().compute() == 3
    assert f'only in the folder of "{lacking}"' in failure_of(frame["k"].compute)


def test_a_folder_or_a_glob_gives_its_visible_files_in_natural_order(tmp_path):
    for number, name in enumerate(["part.2.parquet", "part.9.parquet", "part.10.parquet", "sub/[1].parquet"]):
        write(tmp_path / name, x=[number])
    write(tmp_path / "part.3.parquet", x=pa.array([], pa.int64()))
    write(tmp_path / "_temporary/part.0.parquet", x=[-1])
    (tmp_path / ".part.2.parquet.crc").write_text("hidden")
    assert numbers_in(tmp_path) == numbers_in(tmp_path / "*") == numbers_in(tmp_path / "**/*.parquet") == [0, 1, 2, 3]
    assert numbers_in(tmp_path / "part.?.parquet") == [0, 1]
    assert numbers_in([tmp_path / "sub/[1].parquet", tmp_path / "part.10.parquet"]) == [3, 2]
    assert_same(dd.read_parquet(tmp_path / "part.3.parquet").compute(), pd.read_parquet(tmp_path / "part.3.parquet"))


def test_the_names_of_hive_folders_are_columns_that_rule_out_files(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3], "year": [2023, 2024, 2024], "town": ["a/b c", "Oslo", None]})
    frame.to_parquet(tmp_path, partition_cols=["year", "town"])
    wanted = frame.astype({"year": "int32", "town": "category"})
    assert_same(dd.read_parquet(tmp_path).compute(), wanted)
    next(tmp_path.glob("*/town=Oslo/*")).write_text("damaged")
    assert numbers_in(tmp_path, filters=[("year", "<", 2024)]) == [1]
    assert numbers_in(tmp_path, filters=[("town", "!=", "Oslo")]) == [1]


def test_files_with_different_types_get_the_common_one(tmp_path):
    second = datetime.datetime(2020, 1, 1, 0, 0, 1)
    first = {"n": pa.array([-1], "int8"), "f": [1], "t": pa.array([second], "timestamp[ms]"), "s": [None], "bad": [1]}
    later = {"n": pa.array([2**32 - 1], "uint32"), "f": [0.5], "t": pa.array([second], "timestamp[ns]"), "s": ["a"]}
    paths = [write(tmp_path / "1.parquet", **first), write(tmp_path / "2.parquet", **later, bad=["one"], new=[7])]
    frame = dd.read_parquet(tmp_path)
    times = pd.Series([second] * 2, dtype="datetime64[ns]")
    wanted = pd.DataFrame({"n": [-1, 2**32 - 1], "f": [1, 0.5], "t": times, "s": [None, "a"], "new": [None, 7]})
    assert_same(frame.drop(columns="bad").compute(), wanted)
    assert f'column "bad" is int64 in "{paths[0]}", but string in "{paths[1]}"' in failure_of(frame.compute)


COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
COMPARISONS |= {">": operator.gt, ">=": operator.ge}
NEW_YEAR = pd.Timestamp("2020-01-01")
FILTERED = {
    "floats": (pa.array([np.nan, 1, 1, 1, np.nan, np.nan, None, None, -0.0, 2.5], "float64"), [0, 1, 2.5]),
    "narrow floats": (pa.array([0.1, 0.1, 0.2, 0.3], "float32"), [0.1, 0.3]),
    "unsigned": (pa.array([0, 1, 2**63, 2**64 - 1, 5, 2**63 + 1], "uint64"), [-1, 5, 2**63]),
    "large integers": (pa.array([2**53 + 1] * 2 + [-3, 2, 3, 3]), [2.0**53, 2**53, 2.5, 3.0]),
    "strings": (pa.array(["a", "é", None, "b", "z" * 5000, "z" * 5001, "b", "b"]), ["b", "é", "z" * 5000]),
    "times": (
        pa.array([NEW_YEAR, NEW_YEAR, None, NEW_YEAR + pd.Timedelta("1ms")], "timestamp[ms]"),
        [NEW_YEAR, NEW_YEAR + pd.Timedelta("1ns")],
    ),
}


@pytest.mark.parametrize("kind", FILTERED)
def test_filters_keep_the_rows_that_pandas_comparisons_do(tmp_path, kind):
    values, literals = FILTERED[kind]
    path = write(tmp_path / "a.parquet", {"row_group_size": 2}, v=values, x=range(len(values)))
    column = pd.read_parquet(path)["v"]
    for literal in literals:
        for symbol, compare in COMPARISONS.items():
            wanted = column.index[compare(column, literal) & column.notna()].tolist()
            assert numbers_in(path, columns=["x"], filters=[("v", symbol, literal)]) == wanted, (symbol, literal)


def test_row_groups_that_the_statistics_rule_out_are_not_read(tmp_path):
    texts = [f"{number:02}" for number in range(40)]
    path = write(tmp_path / "a.parquet", {"row_group_size": 10}, x=range(40), text=texts)
    damage(path, "x", [1, 2])
    assert numbers_in(path, filters=[("x", "in", [3, 35])]) == [3, 35]
    assert numbers_in(path, filters=[[("x", "<", 1.5)], [("text", ">=", "30"), ("x", "<", 31)]]) == [0, 1, 30]
    assert numbers_in(path, filters=[("x", "not in", [0, 2]), ("x", "<=", 3)]) == [1, 3]
    assert numbers_in(path, filters=[("x", ">", 39)]) == []


def test_a_file_that_changes_after_it_was_opened_is_not_read(tmp_path):
    frame = dd.read_parquet(write(tmp_path / "a.parquet", x=[1], text=["a"]))
    write(tmp_path / "b.parquet", x=[2], text=["b"]).replace(tmp_path / "a.parquet")
    for name in frame.columns:
        assert failure_of(frame[name].compute).startswith("data_lost")


def test_bad_input_is_refused_by_name(tmp_path):
    good = write(tmp_path / "good.parquet", x=[1]).read_bytes()
    contents = {"empty": b"", "short": good[:-9], "long": good[:-8] + b"\xff\xff\xff\x7fPAR1"}
    contents["noise"] = good[:4] + b"\xff" * (len(good) - 12) + good[-8:]
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        assert f'cannot read "{tmp_path / name}"' in failure_of(lambda name=name: dd.read_parquet(tmp_path / name))
    assert "no such file or folder" in failure_of(lambda: dd.read_parquet(tmp_path / "absent"))
    assert "no file matches" in failure_of(lambda: dd.read_parquet(tmp_path / "absent/*.parquet"))
    assert 'no column "y"' in failure_of(lambda: dd.read_parquet(tmp_path / "good.parquet", columns=["y"]))


@pytest.mark.parametrize("compression", ["snappy", "zstd", "gzip", "lz4", "brotli", None])
def test_pandas_polars_and_duckdb_read_what_shoal_writes(tmp_path, compression):
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    frame = every_type(1200)
    dd.from_pandas(frame, npartitions=12).to_parquet(tmp_path / "ours", compression=compression, row_group_size=60)
    frame.to_parquet(tmp_path / "theirs.parquet")
    assert_same(pd.read_parquet(tmp_path / "ours"), frame)
    assert_same(dd.read_parquet(tmp_path / "ours").compute(), frame)
    assert polars.read_parquet(tmp_path / "ours").equals(polars.read_parquet(tmp_path / "theirs.parquet"))
    ours, theirs = (duckdb.read_parquet(str(tmp_path / name)).df() for name in ("ours/*.parquet", "theirs.parquet"))
    assert_same(ours, theirs)
    footer = pq.read_metadata(tmp_path / "ours/part.00.parquet")
    assert footer.num_row_groups == 2 and footer.row_group(0).column(1).statistics.max == frame["int8"][:60].max()


def test_partitions_without_rows_are_written_and_read(tmp_path):
    frame = dd.from_pandas(pd.DataFrame({"x": range(6), "text": list("abcdef")}), npartitions=3)
    for least in (4, 9):
        kept = frame[frame["x"] >= least]
        kept.to_parquet(tmp_path / "a", overwrite=True, write_index=False)
        assert_same(pd.read_parquet(tmp_path / "a"), kept.compute().reset_index(drop=True))
        assert_same(dd.read_parquet(tmp_path / "a").compute(), pd.read_parquet(tmp_path / "a"))


def test_a_frame_can_replace_the_folder_or_the_file_that_it_reads(tmp_path):
    write(tmp_path / "folder/year=1/old.parquet", x=[1, 2])
    (tmp_path / "folder/_SUCCESS").touch()
    for place in (tmp_path / "folder", write(tmp_path / "file", x=[1, 2])):
        doubled = dd.read_parquet(place)[["x"]] * 2
        assert "set overwrite" in failure_of(lambda frame=doubled, place=place: frame.to_parquet(place))
        doubled.to_parquet(place, overwrite=True)
        assert os.listdir(place) == ["part.0.parquet"] and numbers_in(place) == [2, 4]
    assert sorted(os.listdir(tmp_path)) == ["file", "folder"]


def test_a_failed_write_leaves_what_was_there_and_nothing_else(tmp_path):
    source = write(tmp_path / "source.parquet", {"row_group_size": 10}, x=range(40))
    damage(source, "x", [3])
    write(tmp_path / "old/a.parquet", x=[7])
    for name in ("old", "new"):
        broken = dd.read_parquet(source, partition_rows=10)
        assert "source.parquet" in failure_of(lambda b=broken, name=name: b.to_parquet(tmp_path / name, overwrite=True))
    assert numbers_in(tmp_path / "old") == [7]
    assert [path.name for path in sorted(tmp_path.glob("[!.]*"))] == ["old", "source.parquet"]


def test_other_files_are_never_replaced(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    frame = dd.from_pandas(pd.DataFrame({"x": [1], "z": [1j]}))
    for place in (tmp_path, tmp_path / "notes.txt"):
        assert "would be lost" in failure_of(lambda place=place: frame[["x"]].to_parquet(place, overwrite=True))
    assert '"z"' in failure_of(lambda: frame.to_parquet(tmp_path / "a"))
    assert os.listdir(tmp_path) == ["notes.txt"]


def test_inspect_lists_the_columns_of_a_file(tmp_path):
    path = write(tmp_path / "a.parquet", x=[1, 2], list=[[1], []])
    listed = json.loads(subprocess.run(["shoal", "inspect", "--json", path], capture_output=True, check=True).stdout)
    found = [(each["name"], each["dtype"], each["shape"], bool(each["problem"])) for each in listed["arrays"]]
    assert listed["format"] == "Parquet" and found == [("list", "list", [2], True), ("x", "int64", [2], False)]
