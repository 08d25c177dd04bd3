#include "storage/zarr/cell_codec.hpp"
#include "storage/zarr/cell_grid.hpp"
#include "storage/zarr/snapshot.hpp"
#include "storage/zarr/zarr.hpp"
#include "storage/zarr/zarr_node.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/shell.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

using Items = std::vector<std::int32_t>;

const Box whole{{0, 0}, {7, 10}};

HostBox host_of(Items& items, const Box& box) { return {reinterpret_cast<std::byte*>(items.data()), box, 4}; }

// An array in a folder, in objects of 4 by 4. Its elements count up, but the last two columns hold the fill value 0.
struct StoredArray {
  test::TempFolder folder;
  std::string path = (folder.path() / "a.zarr").string();
  std::shared_ptr<ObjectStore> store = ObjectStore::open(path, {});
  ZarrArray array{.shape = whole.shape, .cell = {4, 4}, .dtype = DType::int32};
  Items items = Items(70);

  explicit StoredArray(bool is_sharded) {
    array.codecs.byte_codecs = {{.kind = ByteCodec::Kind::crc32c}};
    if (is_sharded) array.codecs = {.sharding = std::make_shared<Sharding>(Sharding{{2, 2}, array.codecs})};
    std::iota(items.begin(), items.end(), 1);
    fill_part(host_of(items, whole), {{0, 8}, {7, 2}}, array.fill_item());
    write();
  }

  void put(const std::string& key, const std::string& text) const { store->put(key, std::as_bytes(std::span(text))); }

  void write() {
    for_each_cell_index(whole, array.cell, [&](const Dims& index) {
      const auto stored = encode_cell(array, array.cell_at(index), host_of(items, whole));
      if (stored) store->put(array.key_at(index), stored->bytes());
    });
    put("zarr.json", format_zarr_array(array));
  }

  StoredSource open(bool is_listed = true) const {
    auto source = open_zarr_source(path, {});
    if (!is_listed) take_snapshot(*store, array, fetch_zarr_root(*store).stamp, 0, source);
    return source;
  }

  // What a read of these parts leaves in a box of -1.
  Items expected(const Box& box, const std::vector<Box>& parts) {
    Items result(product(box.shape), -1);
    for (const auto& part : parts) copy_part(host_of(items, whole), host_of(result, box), part);
    return result;
  }
};

Items read(const StoredSource& source, const Box& box = whole, std::vector<Box> parts = {}) {
  if (parts.empty()) parts = {box};
  Items items(product(box.shape), -1);
  const auto reader = open_zarr_reader(source.routine, box, source.arguments(box));
  reader->read(parts, host_of(items, box));
  reader->finish();
  return items;
}

}  // namespace

TEST_CASE("a task reads any parts of a Zarr array, and touches no other chunk") {
  const bool is_sharded = GENERATE(false, true);
  const bool is_listed = GENERATE(false, true);
  StoredArray stored(is_sharded);
  CHECK(stored.open().stored_chunk == (is_sharded ? Dims{2, 2} : Dims{4, 4}));
  CHECK(read(stored.open(is_listed)) == stored.items);

  stored.put("c/1/0", "cut");
  const auto source = stored.open(is_listed);
  const Box box{{1, 1}, {6, 9}};
  std::vector<Box> parts{{{1, 1}, {1, 2}}, {{3, 5}, {3, 5}}};
  if (is_sharded) parts.push_back({{2, 3}, {1, 1}});
  CHECK(read(source, box, parts) == stored.expected(box, parts));
  CHECK(read(source, {{5, 5}, {1, 1}}) == Items{56});
  CHECK_FAILS(io, "a.zarr/c/1/0: it is truncated", read(source));
}

TEST_CASE("a Zarr array that is rewritten, replaced or erased after it was opened is lost data") {
  StoredArray stored(GENERATE(false, true));
  const bool is_listed = GENERATE(false, true);
  const auto source = stored.open(is_listed);
  const Box absent{{0, 8}, {4, 2}};

  SECTION("a chunk is written") {
    stored.put("c/0/1", "new");
    CHECK_FAILS(data_lost, "c/0/1 was written", read(source));
    CHECK(read(source, {{0, 0}, {1, 2}}) == Items{1, 2});
    CHECK(stored.open(is_listed).key != source.key);
  }
  SECTION("a chunk appears") {
    stored.put("c/0/2", "new");
    CHECK_FAILS(data_lost, "c/0/2 was written", read(source, absent));
  }
  SECTION("a chunk is removed") {
    std::filesystem::remove(stored.path + "/c/1/0");
    CHECK_FAILS(data_lost, "c/1/0 was removed", read(source));
    CHECK(read(source, absent) == Items(8, 0));
  }
  SECTION("a folder of chunks is removed") {
    std::filesystem::remove_all(stored.path + "/c/1");
    CHECK_FAILS(data_lost, "c/1/0 was removed", read(source));
  }
  SECTION("it is erased") {
    std::filesystem::remove_all(stored.path);
    CHECK_FAILS(data_lost, "was removed", read(source));
    CHECK_FAILS(data_lost, "zarr.json was removed", read(source, absent));
  }
  SECTION("it is lengthened, and then shortened") {
    stored.array.shape[0] += 5;
    stored.put("zarr.json", format_zarr_array(stored.array));
    stored.put("c/2/0", "new");
    CHECK(read(source) == stored.items);
    stored.array.shape[1] -= 1;
    stored.put("zarr.json", format_zarr_array(stored.array));
    CHECK_FAILS(data_lost, "zarr.json was written", read(source));
  }
  SECTION("its fill value changes") {
    stored.array.fill[0] = std::byte{1};
    stored.put("zarr.json", format_zarr_array(stored.array));
    CHECK_FAILS(data_lost, "zarr.json was written", read(source, absent));
  }
}

TEST_CASE("an older Zarr array that is moved into an open one's place is lost data") {
  const StoredArray older(true);
  const StoredArray stored(false);
  const auto source = stored.open(GENERATE(false, true));
  std::filesystem::remove_all(stored.path);
  std::filesystem::rename(older.path, stored.path);
  CHECK_FAILS(data_lost, "has changed since it was opened", read(source));
}

TEST_CASE("an older Zarr array of the same layout is lost data, if it takes the place of one that is not listed") {
  const StoredArray older(false);
  const StoredArray stored(false);
  const auto source = stored.open(false);
  std::filesystem::remove_all(stored.path);
  std::filesystem::rename(older.path, stored.path);
  CHECK_FAILS(data_lost, "zarr.json was written", read(source));
}

TEST_CASE("a listed Zarr array may get new attributes and strange objects, but may not lose a chunk") {
  StoredArray stored(false);
  for (const auto* key : {"c/0/02", "c/9/0", "c/-1/0", "c/1/2/0", "notes"}) stored.put(key, "strange");
  const auto source = stored.open();
  stored.array.attributes = R"({"units":"K"})";
  stored.put("zarr.json", format_zarr_array(stored.array));
  CHECK(read(source, {{0, 0}, {4, 10}}) == Items(stored.items.begin(), stored.items.begin() + 40));
  stored.store->erase(std::array{std::string("c/0/0")});
  CHECK_FAILS(data_lost, "c/0/0 was removed", read(source, {{0, 0}, {4, 10}}));
}

TEST_CASE("a shard that is rewritten between two reads of one task is lost data") {
  StoredArray stored(true);
  const auto source = stored.open(GENERATE(false, true));
  const auto reader = open_zarr_reader(source.routine, whole, source.arguments(whole));
  Items items(70);
  reader->read(std::array{Box{{0, 0}, {2, 4}}}, host_of(items, whole));
  stored.write();
  CHECK_FAILS(data_lost, "c/0/0 was written", reader->read(std::array{Box{{2, 0}, {2, 4}}}, host_of(items, whole)));
}

TEST_CASE("a Zarr group lists its arrays, also those that shoal cannot read") {
  const StoredArray stored(true);
  const auto root = stored.store->parent();
  const auto put = [&](const char* key, std::string_view text) { root->put(key, std::as_bytes(std::span(text))); };
  CHECK_FAILS(io, "no Zarr array or group", inspect_zarr(root->name_of(""), {}));
  put("zarr.json", R"({"zarr_format":3,"node_type":"group","attributes":{"a":NaN}})");
  put("old/.zgroup", R"({"zarr_format":2})");
  put("old/names/.zarray", R"({"zarr_format":2,"shape":[3],"dtype":"<U4","compressor":{"id":"bz2"}})");
  put("old/names/.zattrs", R"({"_ARRAY_DIMENSIONS":["city"]})");
  put("torn/zarr.json", "{");

  const auto contents = inspect_zarr(root->name_of(""), {});
  REQUIRE(contents.groups.size() == 2);
  REQUIRE(contents.arrays.size() == 3);
  CHECK(contents.groups[0].attributes == R"({"a":NaN})");
  CHECK(contents.arrays[0].chunks == Shape{2, 2});
  CHECK(contents.arrays[0].shards == Shape{4, 4});
  CHECK(contents.arrays[0].codecs == std::vector<std::string>{"bytes", "crc32c", "sharding_indexed"});
  CHECK(contents.arrays[1].problem == R"(the dtype "<U4" is not supported)");
  CHECK(contents.arrays[1].dimension_names == std::vector<std::string>{"city"});
  CHECK(contents.arrays[2].problem.find("torn/zarr.json: it is not valid JSON") != std::string::npos);
  CHECK_FAILS(invalid_argument, R"(its arrays: "a.zarr", "old/names", "torn")",
              open_zarr_source(root->name_of(""), {}));
}

}  // namespace shoal
