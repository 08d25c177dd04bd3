"""Parquet in a real S3 server on loopback, reached through a proxy that can misbehave."""

import uuid

import numpy as np
import pytest
import shoal
from store_servers import refusal

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
dd = pytest.importorskip("shoal.dataframe")

pytestmark = pytest.mark.usefixtures("proxy")

OLD = pd.DataFrame({"x": range(6), "text": list("abcabc")})
NEW = pd.DataFrame({"x": range(10, 18), "text": list("zyzyzyzy")})
assert_same = pd.testing.assert_frame_equal


@pytest.fixture
def place():
    return f"data/public/{uuid.uuid4()}"


def write(frame, place, **options):
    dd.from_pandas(frame, npartitions=len(frame) // 2).to_parquet(f"s3://{place}", **options)


def read(place):
    return dd.read_parquet(f"s3://{place}").compute()


def refusing(method, word):
    return lambda request: refusal(403, "AccessDenied") if request.method == method and word in request.path else None


def test_a_file_a_folder_a_glob_and_a_web_address_are_read(server, proxy, place, tmp_path):
    OLD.to_parquet(tmp_path / "a 9.parquet")
    NEW.to_parquet(tmp_path / "a 10.parquet")
    (tmp_path / "_SUCCESS").touch()
    server.upload(tmp_path, place)
    for location in (place, f"{place}/", f"{place}/a*.parquet"):
        assert_same(read(location), pd.concat([OLD, NEW], ignore_index=True))
    assert_same(read(f"{place}/a 9.parquet"), OLD)
    assert_same(dd.read_parquet(f"{proxy.url}/{place}/a%209.parquet").compute(), OLD)
    with pytest.raises(shoal.Error, match="no such file or folder"):
        read(f"{place}/absent")


def test_csv_files_are_read_from_a_bucket_too(server, place, tmp_path):
    OLD.to_csv(tmp_path / "1.csv", index=False)
    NEW.to_csv(tmp_path / "2.csv", index=False)
    server.upload(tmp_path, place)
    assert_same(dd.read_csv(f"s3://{place}/*.csv").compute(), pd.concat([OLD, NEW], ignore_index=True))


def test_only_the_used_column_is_fetched_and_close_ranges_share_a_request(server, proxy, place, tmp_path):
    frame = pd.DataFrame({"x": np.ones(100_000), "wide": np.random.default_rng(0).random(100_000)})
    frame.to_parquet(tmp_path / "large.parquet", row_group_size=25_000)
    frame[:1000].to_parquet(tmp_path / "small.parquet", row_group_size=50)
    server.upload(tmp_path, place)
    for name, rows, requests, most_bytes in [("large", 100_000, 4, 2000), ("small", 1000, 1, 20_000)]:
        opened = dd.read_parquet(f"s3://{place}/{name}.parquet")
        proxy.requests.clear()
        assert opened["x"].sum().compute() == rows
        ranges = [each.headers["range"].removeprefix("bytes=").split("-") for each in proxy.requests]
        assert len(ranges) == requests and sum(int(last) - int(first) for first, last in ranges) < most_bytes


def test_an_object_that_changes_after_it_was_opened_is_not_read(server, place, tmp_path):
    OLD.to_parquet(tmp_path / "a.parquet")
    server.upload(tmp_path, place)
    opened = dd.read_parquet(f"s3://{place}")
    OLD[::-1].to_parquet(tmp_path / "a.parquet", index=False)
    server.upload(tmp_path, place)
    with pytest.raises(shoal.Error, match="has changed"):
        opened["x"].compute()


def test_a_frame_replaces_the_folder_that_it_reads(server, place, tmp_path):
    write(NEW, place)
    with pytest.raises(shoal.Error, match="set overwrite"):
        write(OLD, place)
    opened = dd.read_parquet(f"s3://{place}")
    opened.assign(x=opened["x"] + 1).to_parquet(f"s3://{place}", overwrite=True)
    wanted = NEW.assign(x=NEW["x"] + 1)
    assert_same(read(place), wanted)
    assert_same(pd.read_parquet(server.download(place, tmp_path)), wanted)
    assert pytest.importorskip("polars").read_parquet(tmp_path)["x"].to_list() == wanted["x"].tolist()


def test_a_failed_write_takes_its_files_back(server, proxy, place):
    write(OLD, place)
    before = server.objects(place)
    proxy.rule = refusing("PUT", "part.3")
    with pytest.raises(shoal.Error, match="AccessDenied"):
        write(NEW, place, overwrite=True)
    assert before.items() <= server.objects(place).items()
    assert not any(key.startswith("unfinished") for key in server.objects(place))


@pytest.mark.parametrize("refused, wanted", [("part.3", OLD), ("nothing", NEW)], ids=["early", "late"])
def test_a_write_that_is_cut_off_reads_as_old_or_new_and_others_refuse_it(
    server, proxy, place, tmp_path, refused, wanted
):
    write(OLD, place)
    proxy.rule = lambda request: refusing("PUT", refused)(request) or refusing("DELETE", "")(request)
    with pytest.raises(shoal.Error, match="AccessDenied"):
        write(NEW, place, overwrite=True)
    assert_same(read(place), wanted)
    assert_same(read(f"{place}/*.parquet"), wanted)
    with pytest.raises(pa.ArrowInvalid, match="unfinished"):
        pd.read_parquet(server.download(place, tmp_path))
    proxy.rule = lambda request: None
    write(OLD[:2], place, overwrite=True)
    assert_same(read(place), OLD[:2])
