#include "client/arrays/zarr_files.hpp"
#include "client/arrays/zarr_layout.hpp"
#include "storage/zarr/replacement_folder.hpp"
#include "storage/zarr/write_permit.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/test_cluster.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/use_future.hpp>

#include <complex>
#include <set>

namespace shoal::test {
namespace {

namespace fs = std::filesystem;
using boost::asio::use_future;
using Names = std::set<std::string>;

Names names_in(const fs::path& folder) {
  Names names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

struct ZarrTest : TestCluster {
  explicit ZarrTest(DeviceKind device = DeviceKind::cpu) : TestCluster(device, 2) {}

  Ints stored() const { return ints(client.open_zarr(path)); }

  TempFolder folder;
  fs::path path = folder.path() / "a.zarr";
};

// Its last chunk fails, since an integer has no negative power.
Array failing() { return pow(2, 3 - arange(6, {.chunks = 2})); }

}  // namespace

TEST_ON_BOTH_DEVICES("arrays come back from Zarr as they were written") {
  const ZarrTest on(device);
  for (const int format : {2, 3}) {
    for (const auto& a : {counting({7, 5, 3}, {3, 2, 2}, DType::int16).T(), full({}, 2.5F), zeros({0, 3}), zeros({4}),
                          arange(5) > 2, arange(5, {.dtype = DType::float16}), make_complex(arange(5), 0.25)}) {
      on.client.async_to_zarr(a, on.path, {.format = format}, use_future).get();
      const auto opened = on.client.async_open_zarr(on.path, use_future).get();
      CHECK(opened.shape() == a.shape());
      CHECK(opened.dtype() == a.dtype());
      CHECK(on.reals(real(opened)) == on.reals(real(a)));
      CHECK(on.reals(imag(opened)) == on.reals(imag(a)));
    }
  }
  CHECK(names_in(on.folder.path()) == Names{"a.zarr"});
}

TEST_ON_BOTH_DEVICES("every layout holds the same values, also after a region is written") {
  const ZarrTest on(device);
  const auto a = counting({9, 7}, {4, 3});
  const auto patch = -counting({5, 3}, {2, 2}, DType::float32) - 0.5;
  const auto patched = a.set({Slice{3, 8}, Slice{4, 7}}, patch.astype(DType::int64));
  for (const ZarrOptions& options : std::vector<ZarrOptions>{
           {.chunks = {2, -1}, .compressor = "none", .big_endian = true},
           {.chunks = {20, 20}, .compressor = "gzip", .level = 9, .checksum = true, .fortran_order = true},
           {.chunks = {2, 3}, .shards = {4, 6}, .compressor = "blosc:zstd", .fortran_order = true, .fill_value = 8},
           {.shards = {5, 6}},
           {.format = 2, .chunks = {5, 2}, .compressor = "zlib", .fortran_order = true, .big_endian = true},
           {.format = 2, .compressor = "blosc", .checksum = true}}) {
    INFO(options.compressor);
    on.client.to_zarr(a, on.path, options);
    CHECK(on.stored() == on.ints(a));
    on.client.to_zarr(patch, on.path, {.region_start = Shape{3, 4}});
    CHECK(on.stored() == on.ints(patched));
  }
}

TEST_CASE("a chunk with only the bits of the fill value is not stored") {
  const ZarrTest on;
  on.client.to_zarr(from_array(Reals{0, 0, 0, -0.0, 1}, {5}, {.chunks = 2}), on.path);
  CHECK(names_in(on.path / "c") == Names{"1", "2"});
  on.client.to_zarr(from_array(Reals{7, 0, 0, 0}, {4}), on.path, {.region_start = Shape{1}});
  CHECK(names_in(on.path / "c") == Names{"0"});
  CHECK(on.stored() == Ints{0, 7, 0, 0, 0});
  CHECK(names_in(on.path) == Names{"c", "zarr.json"});

  const std::complex<double> fill(1, 2);
  on.client.to_zarr(full({3}, fill), on.path, {.fill_value = fill});
  CHECK(names_in(on.path) == Names{"zarr.json"});
  CHECK(on.reals(imag(on.client.open_zarr(on.path))) == Reals{2, 2, 2});
}

TEST_CASE("stored chunks are by default the array's own, halved to 8 MiB") {
  const auto cell = [](const Dims& shape, const Chunks& chunks) {
    return zarr_layout(DType::float64, make_grid(shape, chunks), 3, {}).cell;
  };
  CHECK(cell({100, 0}, 30) == Dims{30, 1});
  CHECK(cell({8192, 8192}, 4096) == Dims{1024, 1024});
  CHECK(cell({8192, 8192}, {2001, 1000}) == Dims{2001, 500});
}

TEST_CASE("tasks hold whole stored chunks, and stay close to the array's own") {
  const auto own = make_grid({100, 60}, {20, 30});
  CHECK(writing_grid(own, {0, 0}, {10, 30}) == own);
  CHECK(writing_grid(own, {10, 60}, {5, 3}) == own);
  CHECK(writing_grid(own, {3, 0}, {10, 30})[0].lengths() == Dims{17, 20, 20, 20, 23});
  // From time slices to time series.
  CHECK(largest_chunk(writing_grid(make_grid({365, 100, 100}, {1, 100, 100}), {0, 0, 0}, {365, 2, 2})) <= 20'000);
}

TEST_CASE("bad options are refused before anything is touched") {
  const ZarrTest on;
  const auto write = [&](const ZarrOptions& options, DType dtype = DType::int8) {
    on.client.to_zarr(ones({4, 4}, {.dtype = dtype}), on.folder.path() / "deep/a.zarr", options);
  };
  CHECK_FAILS(invalid_argument, "cannot hold bfloat16", write({}, DType::bfloat16));
  CHECK_FAILS(invalid_argument, "2 or 3", write({.format = 4}));
  CHECK_FAILS(invalid_argument, "chunks (2,) do not suit shape (4, 4)", write({.chunks = {2}}));
  CHECK_FAILS(invalid_argument, "must be positive", write({.chunks = {2, 0}}));
  CHECK_FAILS(invalid_argument, "a.zarr", write({.chunks = {1 << 30, 1 << 30}}));
  CHECK_FAILS(invalid_argument, "not whole multiples", write({.chunks = {2, 2}, .shards = {4, 3}}));
  CHECK_FAILS(invalid_argument, "shards need format 3", write({.format = 2, .shards = {4, 4}}));
  CHECK_FAILS(invalid_argument, "no compressor \"blosc:snappy\"", write({.compressor = "blosc:snappy"}));
  CHECK_FAILS(invalid_argument, "from 0 to 9", write({.compressor = "gzip", .level = 10}));
  CHECK_FAILS(invalid_argument, "300 does not fit int8", write({.fill_value = 300}));
  CHECK_FAILS(invalid_argument, "dimension names", write({.dimension_names = {"x"}}));
  CHECK_FAILS(invalid_argument, "not a JSON object", write({.attributes = "[]"}));
  CHECK_FAILS(invalid_argument, "a region needs an array", write({.region_start = Shape{0, 0}}));
  on.client.close();
  CHECK_FAILS(cancelled, "closed", write({}));
  CHECK(names_in(on.folder.path()).empty());
}

TEST_CASE("only an array or an empty folder is replaced") {
  const ZarrTest on;
  const auto kept = on.folder.write("notes/kept.txt", "kept");
  write_zarr_group(on.folder.path() / "group");
  CHECK_FAILS(invalid_argument, "a file is there", on.client.to_zarr(arange(3), kept));
  CHECK_FAILS(invalid_argument, "it is not empty", on.client.to_zarr(arange(3), kept.parent_path()));
  CHECK_FAILS(invalid_argument, "a group is there", on.client.to_zarr(arange(3), on.folder.path() / "group"));
  CHECK(read_file(kept) == "kept");

  fs::create_directory(on.path);
  on.client.to_zarr(arange(3), on.path, {.overwrite = false});
  CHECK_FAILS(invalid_argument, "there already", on.client.to_zarr(arange(4), on.path, {.overwrite = false}));
  CHECK_FAILS(invalid_argument, "inside the array", on.client.to_zarr(arange(4), on.path / "c/b"));
  CHECK_FAILS(invalid_argument, "an array is there", write_zarr_group(on.path));
  CHECK(on.stored() == Ints{0, 1, 2});
}

TEST_CASE("a replaced array keeps its mode, and the links to it") {
  const ZarrTest on;
  const auto link = on.folder.path() / "link";
  fs::create_symlink("a.zarr", link);
  on.client.to_zarr(arange(2), link);
  fs::permissions(on.path, fs::perms{0750});
  on.client.to_zarr(arange(3), link / "");
  CHECK(fs::is_symlink(link));
  CHECK(fs::status(on.path).permissions() == fs::perms{0750});
  CHECK(on.stored() == Ints{0, 1, 2});
}

TEST_CASE("a failed or cancelled write leaves the old array whole") {
  const ZarrTest on;
  on.client.to_zarr(arange(6), on.path);
  const auto old = on.client.open_zarr(on.path);
  CHECK_FAILS(invalid_argument, "negative", on.client.to_zarr(failing(), on.path));
  CHECK_FAILS(invalid_argument, "negative", on.client.to_zarr(failing(), on.path, {.region_start = Shape{0}}));
  CHECK_FAILS(cancelled, "timed out",
              on.client.to_zarr(endless_work(), on.path, {.timeout = std::chrono::milliseconds(50)}));
  CHECK(names_in(on.folder.path()) == Names{"a.zarr"});

  boost::asio::cancellation_signal cancel;
  auto pending = on.client.async_to_zarr(old + endless_work(), on.path,
                                         boost::asio::bind_cancellation_slot(cancel.slot(), use_future));
  CHECK(eventually([&] { return names_in(on.folder.path()).size() == 2; }));
  cancel.emit(boost::asio::cancellation_type::terminal);
  CHECK_FAILS(cancelled, "cancelled", pending.get());
  CHECK(names_in(on.folder.path()) == Names{"a.zarr"});
  CHECK(on.ints(old) == Ints{0, 1, 2, 3, 4, 5});
}

TEST_CASE("a task that outlives its call changes nothing") {
  const TempFolder folder;
  const auto store = ObjectStore::open(folder.path(), {});
  Withdrawals withdrawals;
  std::optional<WritePermit> permit(std::in_place, store, withdrawals);
  const auto key = permit->key();
  PermitCheck running(*store, key);
  int changes = 0;
  running.while_permitted([&] { ++changes; });
  permit.reset();
  CHECK_FAILS(io, "is not there", running.while_permitted([&] { ++changes; }));
  CHECK_FAILS(io, "is not there", PermitCheck(*store, key));
  CHECK(changes == 1);
}

TEST_CASE("a write clears abandoned folders, but not those of a running write") {
  const TempFolder folder;
  const auto target = real_path(folder.path()) / "a.zarr";
  const ReplacementFolder running(target);
  // What is left of a client that was killed between the two renames that stand in for an exchange.
  const auto abandoned = running.path().parent_path().string() + "-abandoned";
  folder.write(abandoned + "/old/chunk", "old");
  folder.write(abandoned + "/new/chunk", "new");
  const ReplacementFolder next(target);
  CHECK_FALSE(fs::exists(abandoned));
  CHECK(fs::exists(running.path()));
  CHECK(read_file(target / "chunk") == "old");
}

TEST_CASE("an array can be written onto its own source") {
  const ZarrTest on;
  on.client.to_zarr(arange(6, {.chunks = 2}), on.path);
  on.client.to_zarr(on.client.open_zarr(on.path, {.chunks = 2}) + 1, on.path);
  CHECK(on.stored() == Ints{1, 2, 3, 4, 5, 6});

  const auto link = on.folder.path() / "link";
  fs::create_symlink(on.path, link);
  const auto reversed = [&] { return flip(on.client.open_zarr(link, {.chunks = 2})); };
  on.client.to_zarr(reversed()[Slice{0, 5}], on.path, {.region_start = Shape{1}});
  CHECK(on.stored() == Ints{1, 6, 5, 4, 3, 2});
  on.client.to_zarr(on.client.start_persist(reversed()), on.path, {.region_start = Shape{0}});
  CHECK(on.stored() == Ints{2, 3, 4, 5, 6, 1});
}

TEST_CASE("regions must lie within the array, and may share a stored chunk") {
  const ZarrTest on;
  on.client.to_zarr(zeros({8}, {.dtype = DType::int64}), on.path, {.chunks = {2}, .shards = {8}});
  for (const auto& start : {Shape{-1}, Shape{6}, Shape{0, 0}}) {
    CHECK_FAILS(invalid_argument, "does not lie within",
                on.client.to_zarr(arange(3), on.path, {.region_start = start}));
  }
  std::vector<ZarrWrite> writes;
  for (const int start : {0, 2, 4, 6}) writes.push_back({arange(2) + start, on.path, {.region_start = Shape{start}}});
  write_zarr_arrays(on.client, writes);
  CHECK(on.stored() == on.ints(arange(8)));
  writes.push_back({arange(8), on.path, {}});
  CHECK_FAILS(invalid_argument, "written twice", write_zarr_arrays(on.client, writes));
}

TEST_CASE("a source that has changed is data_lost") {
  const ZarrTest on;
  on.client.to_zarr(arange(6, {.chunks = 2}), on.path);
  const auto first = on.client.open_zarr(on.path);
  on.client.to_zarr(arange(6, {.chunks = 2}) + 1, on.path);
  CHECK_FAILS(data_lost, "a.zarr", on.ints(first));
  const auto second = on.client.open_zarr(on.path);
  on.client.to_zarr(arange(1), on.path, {.region_start = Shape{3}});
  CHECK_FAILS(data_lost, "a.zarr", on.ints(second));
}

TEST_CASE("a slice reads only the stored chunks that it touches") {
  const ZarrTest on;
  const auto a = counting({6, 6}, 2);
  on.client.to_zarr(a, on.path);
  for (const std::string key : {"0/0", "0/1", "0/2", "1/0", "2/0", "2/1", "2/2"}) {
    on.folder.write("a.zarr/c/" + key, "damaged");
  }
  const auto opened = on.client.open_zarr(on.path);
  CHECK(on.ints(opened[{Slice{2, 4}, Slice{3, 6}}]) == on.ints(a[{Slice{2, 4}, Slice{3, 6}}]));
  CHECK_FAILS(io, "c/1/0", on.ints(opened[2]));
  CHECK_FAILS(io, "c/0/0", on.client.to_zarr(ones({1, 1}), on.path, {.region_start = Shape{0, 0}}));
}

TEST_CASE("groups get what is written below them, and their consolidated metadata stays current") {
  const ZarrTest on;
  for (const int format : {2, 3}) {
    const auto root = on.folder.path() / std::to_string(format);
    write_zarr_group(root, {.format = format, .attributes = R"({"gap": NaN})"});
    on.client.to_zarr(arange(2), root / "x");
    write_zarr_group(root, {.consolidate = true});
    std::vector<std::future<void>> pending;
    for (const auto* name : {"x", "inner/deep/y", "inner/z"}) {
      pending.push_back(on.client.async_to_zarr(arange(3), root / name, {.dimension_names = {"time"}}, use_future));
    }
    for (auto& each : pending) each.get();
    write_zarr_group(root / "inner", {.attributes = R"({"unit": "K"})"});
    CHECK_FAILS(invalid_argument, "has format", on.client.to_zarr(arange(3), root / "w", {.format = 5 - format}));

    const auto consolidated = root / (format == 2 ? ".zmetadata" : "zarr.json");
    const auto kept_current = read_file(consolidated);
    write_zarr_group(root, {.consolidate = true});
    CHECK(read_file(consolidated) == kept_current);
    CHECK(contains(kept_current, "inner/deep/y"));

    const auto contents = inspect(root);
    CHECK(contents.format == "Zarr " + std::to_string(format));
    REQUIRE(contents.groups.size() == 3);
    CHECK(contents.groups[0].attributes == R"({"gap":NaN})");
    CHECK(contents.groups[1].attributes == R"({"unit":"K"})");
    REQUIRE(contents.arrays.size() == 3);
    for (const auto& array : contents.arrays) {
      CHECK(array.shape == Shape{3});
      CHECK(array.dimension_names == std::vector<std::string>{"time"});
    }
  }
}

}  // namespace shoal::test
