import bz2
import csv
import gzip
import io
import random
import re

import numpy as np
import pytest
import shoal

pd = pytest.importorskip("pandas")
dd = pytest.importorskip("shoal.dataframe")

ROWS = ["1,Łódź,12.5", '2,"Oslo, Norway",-0.25', '3,"two\nlines",1234.75', '4,"The ""Hague""",7.0']
HEADER = "id,city,price"


def lines(*each, end="\n"):
    return "".join(line + end for line in each)


CLEAN = lines(HEADER, *ROWS)
GERMAN = lines("id;city;price", "1;Łódź;12,5", "2;Oslo, Norway;-0,25", '3;"two\nlines";1234,75', '4;"The ""Hague""";7')
TABS = GERMAN.replace(";", "\t").replace(",5", ".5").replace(",25", ".25").replace(",75", ".75")
SPACED = lines("id, city, price", *(re.sub(",(?! )", ", ", row) for row in ROWS))
MANY = [f"{i},{i}" for i in range(100)]


@pytest.fixture
def read(client, tmp_path):
    def written(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return dd.read_csv(path, **options).compute()

    return written


def by_pandas(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


AS_SAVED = {
    "clean": (CLEAN, {}),
    "semicolons and decimal commas": (GERMAN, {}),
    "tabs": (TABS, {}),
    "bars": (TABS.replace("\t", "|"), {}),
    "byte order mark": ("\ufeff" + CLEAN, {}),
    "CRLF": (lines(HEADER, *ROWS, end="\r\n"), {}),
    "CR": (lines(HEADER, *ROWS, end="\r"), {}),
    "CR CR LF": (lines(HEADER, *ROWS, end="\r\r\n"), {}),
    "no last line break": (CLEAN[:-1], {}),
    "sep line": ("\ufeffsep=;\r\n" + GERMAN, {}),
    "empty rows": (lines("", HEADER, "", ROWS[0], "  ", ",,", *ROWS[1:], ",,", ",", ""), {}),
    "separator after each line": (lines(HEADER, *ROWS, end=",\n"), {}),
    "separator after each row": (lines(HEADER) + lines(*ROWS, end=",\n"), {}),
    "separator after the header": (lines(HEADER + ",", *ROWS), {}),
    "empty first column": (lines(*("," + line for line in ["Sales,,", HEADER, *ROWS])), {}),
    "title": ("Sales\n" + CLEAN, {}),
    "lines above": (lines("Sales, by city", "", "# exported 2024-01-05", "a, b, c, d, e") + CLEAN, {}),
    "padded title": (lines("Sales;;", "Exported by;Ada;", ";;") + GERMAN, {}),
    "title with commas above semicolons": ("Sales, north\n" + GERMAN, {}),
    "title with a quote": ('"Sales" report\n' + CLEAN, {"skiprows": 1}),
    "footer": (CLEAN + lines("", 'Source: "us'), {"skipfooter": 2}),
    "spaces around names and numbers": (CLEAN.replace(HEADER, "id ,city , price ").replace("12.5", " 12.5 "), {}),
    "space after each separator": (SPACED, {}),
    "thousands": (GERMAN.replace("1234", "1.234"), {"thousands": "."}),
    "no-break spaces as thousands": (GERMAN.replace("1234", "1\u00a0234"), {"thousands": " "}),
    "UTF-16": (TABS.encode("utf-16"), {"encoding": "utf-16"}),
    "UTF-16, big-endian": (("\ufeff" + CLEAN).encode("utf-16-be"), {"encoding": "utf_16"}),
    "Windows-1250": (CLEAN.encode("cp1250"), {"encoding": "cp1250"}),
    "no header": (lines(*ROWS), {"names": HEADER.split(",")}),
}


@pytest.mark.parametrize("blocksize", [None, 1, 25])
@pytest.mark.parametrize("way", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, way, blocksize):
    content, options = AS_SAVED[way]
    assert_same(read(content, blocksize=blocksize, **options), by_pandas(CLEAN))


# The content, the line and the option that the message names, and options with which it is read.
REFUSED = {
    "footer": (CLEAN + "Source: us\n", 7, "skipfooter", {"skipfooter": 1}),
    "padded footer": (lines("a,b,c", "x,1,2", "y,3,4", "Source: us,,"), 4, "skipfooter", {"skipfooter": 0}),
    "totals": (lines("a,b", "x,1", "y,3", "Total,4"), 4, "skipfooter", {"skipfooter": 1}),
    "short row": (lines(HEADER, *ROWS[:3], "9,Rome", ROWS[3]), 6, "ragged_rows", {"ragged_rows": True}),
    "long row": (CLEAN + "9,Rome,1,5\n", 7, "names", {"ragged_rows": True, "names": list("abcd"), "header": 0}),
    "header that comes again": (lines("a,b", "x,y", "a,b", "z,w"), 3, "skiprows=0", {"skiprows": 0}),
    "title above words": (lines("People", "name,city", "Ada,Rome", "Bo,Oslo"), 2, "skiprows=1", {"skiprows": 1}),
    "title as wide as the table": (lines("Report,north", "a,b", *MANY), 2, "skiprows", {"skiprows": 1}),
    "two lines more of a header": (lines("a,b", "x,y", "kg,m", *MANY[:3]), 2, "skiprows", {"skiprows": 2}),
    "header or title": (lines("a,b,", "x,NA,z", "y,1,w", "u,2,v"), 2, "skiprows=0", {"skiprows": 0}),
    "two tables": (lines("a,b", "1,2", "") + CLEAN, 4, "skiprows=3", {"skiprows": 3}),
    "no header": (lines(*ROWS), 1, "header=None", {"header": None}),
    "two separators": (lines("name;price, EUR", "x;1,5", "y;2,5"), 1, "sep", {"sep": ";"}),
    "spaces as separators": (lines("a b", "1 2", "3 4"), 1, "sep=' '", {"sep": " "}),
    "unclosed quote": (lines("a,b", "1,x", '2,"y', "3,z"), 3, "quotechar", {"quotechar": None}),
    "stray quotes": (lines("a,b", '1,"x', "2,y", '3,"z'), 2, "quotechar", {"quotechar": None}),
    "space before a quote": (lines("a,b", "1,x", '2, "y"'), 3, "skipinitialspace", {"skipinitialspace": True}),
    "late word": (lines("a,b", *MANY, "5,oops"), 102, "na_values", {"na_values": ["oops"]}),
    "late words": (lines("a,b", *MANY, "5,X", "6,Y"), 102, "dtype", {"dtype": str}),
    "dashes": (lines("a,b", "1,-", "2,-", "3,5"), 2, "na_values", {"na_values": ["-"]}),
    "late word among bools": (lines("a", "True", "False", "maybe"), 4, "dtype", {"dtype": {"a": str}}),
    "thousands": (lines("a,b", "1,2.5", '2,"1,234.5"'), 3, "thousands", {"thousands": ","}),
    "point or thousands": (lines("a;b", "x;12", "y;1.234"), 3, "thousands", {"decimal": "."}),
    "comma or thousands": (lines("a;b", "x;12", "y;1,234"), 3, "decimal", {"decimal": ","}),
    "thousands beside decimal commas": (lines("a;b", "1,5;1.234"), 2, "thousands", {"thousands": "."}),
    "decimal commas between tabs": (lines("a\tb", "x\t1,5"), 2, "decimal", {"decimal": ","}),
    "brackets": (lines("a,b", "1,(5)", "2,(6)"), 2, "dtype", {"dtype": {"b": str}}),
    "past 64 bits": (lines("a", "1", str(2**64)), 3, "dtype", {"dtype": {"a": "float64"}}),
    "past int64, and negative": (lines("a", "-1", str(2**63)), 3, "dtype", {"dtype": {"a": str}}),
    "past 2^53, among floats": (lines("a", str(2**53 + 1), "0.5"), 2, "dtype", {"dtype": {"a": "float64"}}),
    "empty row or missing values": (lines("a,b", "1,", ",", ",2"), 3, "skip_blank_lines", {"skip_blank_lines": True}),
    "empty line in one column": (lines("a", "1", "", "2"), 3, "skip_blank_lines", {"skip_blank_lines": False}),
    "UTF-16": (CLEAN.encode("utf-16"), 1, "encoding='utf-16'", {"encoding": "utf-16"}),
    "UTF-16 without its mark": (CLEAN.encode("utf-16-le"), 1, "encoding", {"encoding": "utf-16-le"}),
    "Windows-1252": (
        lines("a,b", *MANY, "é,é").encode("cp1252"),
        102,
        "encoding",
        {"encoding": "cp1252", "dtype": str},
    ),
}


@pytest.mark.parametrize("blocksize", [None, 30])
@pytest.mark.parametrize("way", REFUSED)
def test_a_doubt_is_refused_with_the_line_and_an_option_that_settles_it(read, way, blocksize):
    content, line, option, mending = REFUSED[way]
    with pytest.raises(shoal.Error, match=rf'table.csv": line {line}: .*{re.escape(option)}'):
        read(content, blocksize=blocksize)
    assert len(read(content, blocksize=blocksize, **mending)) > 0


LIKE_PANDAS = {
    "late float": (lines("a,b", *MANY, "1,0.5"), {}),
    "late first value": (lines("a,b,c", *(f"{i},," for i in range(100)), "1,5,x"), {}),
    "missing": (lines("a,b,c,d", "NA,null,,1", "1,x,,2", "#N/A,None,,3", "-nan, NA,,4"), {}),
    "own missing": (lines("a,b", "-999,?", "-999.0,NA", "5,x"), {"na_values": ["-999", "?"], "keep_default_na": False}),
    "64 bits": (lines("a,b", f"{-(2**63)},{2**64 - 1}", f"{2**63 - 1},0"), {}),
    "floats": (lines("a", "1e5", ".5", "+5.", "-inf", "Infinity", "4.9e-324", "1e-400", "0.30000000000000004"), {}),
    "bools": (lines("a,b", "True,1", "false,0", "TRUE,1"), {}),
    "codes": (lines("a,b,c", "A/5,007,2024-01-05", "113803,+8,2024-01-06", "PC 17,9,2024-01-07"), {}),
    "quotes inside": (lines("a,b", '1,5" disk', '2,say "hi"', '3,""""'), {}),
    "repeated and empty names": (lines(",a,a,a.1,,a", "1,2,3,4,5,6"), {}),
    "index": (lines(",a", "x,u", "y,v"), {}),
    "numbers as names": (lines("0,1", "5,6"), {}),
    "years as names": (lines("land,2023,2024", "x,5,6"), {}),
    "one column": (lines("note", "hello", "a;b", '""', "c|d", "good bye", ""), {}),
    "no header": (lines(*ROWS), {"header": None}),
    "some columns": (CLEAN, {"usecols": ["price", "id"]}),
    "dtypes": (lines("a,b,c,d,e", "1,007,2.0,x,1", ",8,3,y,0"),
               {"dtype": {"a": "Int8", "b": str, "c": "uint16", "d": "category", "e": "float32"}}),
    "dates": (lines("a,b", "2024-01-05,2024-01-05 12:00:00.000000001", ",1999-12-31 23:59:59.5"),
              {"parse_dates": ["a", "b"]}),
    "UTC": (lines("a", "2024-01-05T10:00:00Z", "2024-01-06T10:00:00Z"), {"parse_dates": ["a"]}),
    "offsets": (lines("a", "2024-01-05 10:00:00+05:30", "2024-01-06 10:00:00+05:30"), {"parse_dates": ["a"]}),
    "blank lines kept": (lines("a,b", "1,2", "", ",", "3,4"), {"skip_blank_lines": False}),
    "runs of spaces": (lines("a   b", ' 1  "x y"', "22  z"), {"sep": " ", "skipinitialspace": True}),
}  # fmt: skip


@pytest.mark.parametrize("way", LIKE_PANDAS)
def test_a_clean_file_has_the_types_and_values_of_pandas(read, way):
    text, options = LIKE_PANDAS[way]
    assert_same(read(text, blocksize=200, **options), by_pandas(text, **options))


def test_large_integers_beside_missing_values_stay_exact(read):
    found = read(lines("a,b", f"{2**53 + 1},x", ",y"))
    assert found["a"].dtype == "Int64"
    assert found["a"].tolist() == [2**53 + 1, pd.NA]


def test_an_integer_dtype_becomes_nullable_where_values_are_missing(read):
    assert read(lines("a,b", "1,x", ",y"), dtype={"a": "int16"})["a"].dtype == "Int16"


def test_a_header_alone_gives_no_rows(read):
    found = read("a;b\n")
    assert (list(found), len(found)) == (["a", "b"], 0)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "line 1: the file has no rows"),
        (gzip.compress(CLEAN.encode()), {}, "compressed with gzip"),
        (bz2.compress(CLEAN.encode(), 1), {}, "compressed with bzip2"),
        (b"a\nx\n\x81\n", {"encoding": "cp1252"}, "line 3: .*set encoding"),
        ("a\nx\n".encode("utf-16") + b"y", {"encoding": "utf-16"}, "line 3: .*set encoding"),
        ("\ufeff" + CLEAN, {"encoding": "latin-1"}, "line 1: .*encoding='utf-8'"),
        (CLEAN, {"encoding": "ascii//IGNORE"}, "is unknown"),
        (CLEAN, {"usecols": ["town"]}, 'usecols names the column "town", but the columns are .*"city"'),
        ("a\n1\n300\n", {"dtype": {"a": "int8"}}, 'line 3: "300" in column "a" is not a value of int8'),
        ("a\n1\n1.5\n", {"dtype": {"a": "int64"}}, "line 3: .* is not a value of int64"),
        ("a\n01/02/2024\n", {"parse_dates": ["a"]}, "line 2: .* is not an ISO 8601 time"),
        ("a\n2024-01-05T10:00Z\n2024-01-05T10:00\n", {"parse_dates": ["a"]}, "line 3: .* has no offset"),
        ("a," * 100_001, {}, "line 1: .*limit of 100000 columns"),
        ("a\n\x1b[2J\n1\n2\n", {}, r'"\\x1b\[2J"'),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, options, message):
    with pytest.raises(shoal.Error, match=message):
        read(content, **options)


def test_an_unclosed_quote_is_refused_at_the_limit_of_a_row(read):
    with pytest.raises(shoal.Error, match="line 22: the quote .* limit of 64 MiB"):
        read(lines("a,b", *MANY[:20], '1,"').encode() + b"123456,78901234\n" * 4_300_000)


def test_an_encoding_is_decoded_across_windows_and_blocks(read):
    text = lines("a,b", *(f"{i},{'😀' * (i % 7)}é" for i in range(60_000)))
    assert_same(read(text.encode("utf-16"), encoding="utf-16", blocksize=300_001), by_pandas(text))


def test_many_columns_of_strings_each_get_their_own(read):
    text = lines(*(",".join(f"c{column}r{row}" for column in range(40)) for row in range(6)))
    assert_same(read(text, blocksize=600), by_pandas(text))


def test_several_files_share_their_types(client, tmp_path):
    (tmp_path / "part2.csv").write_text("a,b\n1,x\n")
    (tmp_path / "part9.csv").write_text("a,b\n")
    (tmp_path / "part10.csv").write_text("Title\na\tb\t\n2.5\tw\t\n3\tx\t\n")
    assert_same(dd.read_csv(f"{tmp_path}/part*.csv").compute(), by_pandas("a,b\n1,x\n2.5,w\n3,x\n"))


def test_files_whose_headers_differ_are_both_named(client, tmp_path):
    (tmp_path / "1.csv").write_text("a,b\n1,2\n")
    (tmp_path / "2.csv").write_text("b,a\n1,2\n")
    with pytest.raises(shoal.Error, match=r'2.csv": line 1: column 1 is "b", but in ".*1.csv" it is "a"'):
        dd.read_csv(f"{tmp_path}/*.csv")


def test_a_file_that_changes_after_opening_is_not_read(client, tmp_path):
    (tmp_path / "a.csv").write_text("a\n1\n2\n")
    frame = dd.read_csv(tmp_path / "a.csv")
    (tmp_path / "a.csv").write_text("a\n10\n20\n")
    with pytest.raises(shoal.Error, match="a.csv.*changed"):
        frame.compute()


def random_frame(seed):
    choose, numbers = random.Random(seed), np.random.default_rng(seed)
    rows = choose.randint(3, 60)
    parts = ["a", "é", "語", ",", ";", "\t", '"', '""', "\n", "\r\n", " ", "1", "|"]
    makers = [
        lambda: numbers.integers(-(2**63), 2**63, rows) >> choose.choice([0, 40, 60]),
        lambda: numbers.standard_normal(rows) * 10.0 ** numbers.integers(-300, 300, rows),
        lambda: np.where(numbers.random(rows) < 0.3, np.nan, numbers.random(rows).round(2)),
        lambda: numbers.random(rows) < 0.5,
        lambda: [
            choose.choice([None, "w" + "".join(choose.choices(parts, k=choose.randint(0, 6)))]) for _ in range(rows)
        ],
    ]
    columns = {f"c{i}": choose.choice(makers)() for i in range(choose.randint(1, 6))}
    return pd.DataFrame({"id": range(rows)} | columns)


@pytest.mark.parametrize("seed", range(60))
def test_what_pandas_writes_comes_back_in_blocks_of_any_size(read, seed):
    choose = random.Random(-seed)
    frame = random_frame(seed)
    sep, decimal = choose.choice([",.", ";,", ";.", "\t.", "|."])
    end = choose.choice(["\n", "\r\n", "\r"])
    encoding = choose.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"])
    quoting = choose.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = frame.to_csv(index=False, sep=sep, decimal=decimal, lineterminator=end, quoting=quoting)
    found = read(text.encode(encoding), encoding=encoding, blocksize=choose.choice([1, 17, 100, 1000]))
    assert_same(found, by_pandas(frame.to_csv(index=False)))


@pytest.mark.parametrize("options", [{"header": 2}, {"header": 1, "skiprows": 1}])
def test_the_number_of_the_header_leaves_out_empty_lines_as_in_pandas(read, options):
    text = lines("shop,Oslo", "", "clerk,Ann", " ", "item,kind", "nail,tool")
    assert_same(read(text, **options), by_pandas(text, **options))


@pytest.mark.parametrize("values", [("0.5", "10000000000000000"), ("10.20.30.100", "10.20.30.101")])
def test_a_whole_float_of_many_digits_and_an_ip_address_need_no_option(read, values):
    text = lines("x", *values)
    assert_same(read(text), by_pandas(text))


def test_a_row_of_missing_measurements_is_not_taken_for_an_empty_row(read):
    wanted = pd.DataFrame({"x": [1, None, 3], "y": [0.5, None, 2]})
    with pytest.raises(shoal.Error, match="line 3: .* skip_blank_lines"):
        read(wanted.to_csv(index=False))
    assert_same(read(wanted.to_csv(index=False), skip_blank_lines=False), wanted)
