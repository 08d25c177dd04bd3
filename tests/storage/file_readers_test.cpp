// The readers without a cluster, so that the sanitizers see them. tests/python/files_test.py has the files of others.
#include "storage/hdf5/hdf5.hpp"
#include "storage/hdf5/hdf5_library.hpp"
#include "storage/netcdf/classic_header.hpp"
#include "storage/netcdf/netcdf.hpp"
#include "storage/npy/npy_header.hpp"
#include "storage/npz/npz.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/shell.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <netcdf.h>
#include <zip.h>

#include <future>
#include <numeric>
#include <random>

#define SHOAL_CALL(library, function, ...) library.find<decltype(function)>(#function)(__VA_ARGS__)

namespace shoal {
namespace {

namespace fs = std::filesystem;
using Values = std::vector<std::int32_t>;

// Every file has "x", which is 0, 1, 2, ... in 9 rows of 7.
Values counting() {
  Values values(63);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

void write_netcdf(const fs::path& path, int format) {
  const Hdf5Lock lock;
  const SharedLibrary library("libnetcdf.so.22");
  int file = 0;
  int variable = 0;
  std::array<int, 2> axes{};
  const std::array<std::size_t, 2> start{}, shape{9, 7}, chunk{4, 3};
  const float scale = 0.5;
  REQUIRE(SHOAL_CALL(library, nc_create, path.c_str(), format, &file) == NC_NOERR);
  SHOAL_CALL(library, nc_def_dim, file, "time", NC_UNLIMITED, &axes[0]);
  SHOAL_CALL(library, nc_def_dim, file, "place", 7, &axes[1]);
  SHOAL_CALL(library, nc_def_var, file, "x", NC_INT, 2, axes.data(), &variable);
  SHOAL_CALL(library, nc_put_att_float, file, variable, "scale_factor", NC_FLOAT, 1, &scale);
  SHOAL_CALL(library, nc_put_att_text, file, variable, "units", 1, "K");
  if (format == NC_NETCDF4) {
    SHOAL_CALL(library, nc_def_var_chunking, file, variable, NC_CHUNKED, chunk.data());
    SHOAL_CALL(library, nc_def_var_deflate, file, variable, 1, 1, 1);
    SHOAL_CALL(library, nc_def_var_fletcher32, file, variable, 1);
  }
  SHOAL_CALL(library, nc_enddef, file);
  CHECK(SHOAL_CALL(library, nc_put_vara, file, variable, start.data(), shape.data(), counting().data()) == NC_NOERR);
  REQUIRE(SHOAL_CALL(library, nc_close, file) == NC_NOERR);
}

void write_npz(const fs::path& path, int method) {
  const SharedLibrary library("libzip.so.5");
  const auto values = counting();
  const auto npy = format_npy_header(DType::int32, {9, 7}).append(reinterpret_cast<const char*>(values.data()), 63 * 4);
  auto* archive = SHOAL_CALL(library, zip_open, path.c_str(), ZIP_CREATE, nullptr);
  auto* source = SHOAL_CALL(library, zip_source_buffer, archive, npy.data(), npy.size(), 0);
  SHOAL_CALL(library, zip_file_add, archive, "x.npy", source, 0);
  SHOAL_CALL(library, zip_set_file_compression, archive, 0, method, 0);
  REQUIRE(SHOAL_CALL(library, zip_close, archive) == 0);
}

Values read(OpenReader open, const StoredSource& source, const Box& box) {
  Values values(product(box.shape));
  const auto reader = open(source.routine, box, source.arguments(box));
  reader->read(std::span(&box, 1), {reinterpret_cast<std::byte*>(values.data()), box, 4});
  reader->finish();
  return values;
}

void check_reads(OpenReader open, const StoredSource& source, const fs::path& path) {
  const Box whole{{0, 0}, {9, 7}};
  REQUIRE(source.shape == whole.shape);
  std::array<std::future<Values>, 4> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, read, open, source, whole);
  for (auto& thread : threads) CHECK(thread.get() == counting());
  CHECK(read(open, source, {{3, 2}, {2, 3}}) == Values{23, 24, 25, 30, 31, 32});

  const auto copy = path.string() + ".copy";
  fs::copy_file(path, copy);
  fs::last_write_time(copy, fs::last_write_time(path) - std::chrono::hours(1));
  const auto reader = open(source.routine, whole, source.arguments(whole));
  fs::rename(copy, path);
  CHECK_FAILS(data_lost, "has changed", reader->finish());
}

TEST_CASE("threads read a NetCDF file side by side, and notice when it is replaced") {
  const auto format = GENERATE(NC_CLOBBER, NC_64BIT_OFFSET, NC_64BIT_DATA, NC_NETCDF4);
  const test::TempFolder folder;
  const auto path = folder.path() / "a.nc";
  write_netcdf(path, format);
  const auto contents = inspect(path);
  REQUIRE(contents.arrays.size() == 1);
  CHECK(contents.arrays[0].attributes == R"({"scale_factor":0.5,"units":"K"})");
  CHECK(contents.arrays[0].dimension_names == std::vector<std::string>{"time", "place"});

  const auto source = open_netcdf_source(path, "x");
  CHECK(source.attributes == R"({"scale_factor":0.5})");
  CHECK(source.float32_attributes == std::vector<std::string>{"scale_factor"});
  check_reads(open_netcdf_reader, source, path);
  if (format == NC_NETCDF4) check_reads(open_hdf5_reader, open_hdf5_source(path, "x"), path);
}

TEST_CASE("threads read a member of a .npz side by side, and only a compressed one is a single chunk") {
  const auto method = GENERATE(ZIP_CM_STORE, ZIP_CM_DEFLATE);
  const test::TempFolder folder;
  const auto path = folder.path() / "a.npz";
  write_npz(path, method);
  const auto source = open_npz_source(path, "x");
  CHECK(source.stored_chunk == (method == ZIP_CM_STORE ? Dims{} : Dims{9, 7}));
  check_reads(open_npz_reader, source, path);
  fs::resize_file(path, 100);
  CHECK_FAILS(invalid_argument, "truncated", inspect(path));
}

TEST_CASE("the header of a classic file gives its size, and a damaged one is refused or asks for more") {
  const test::TempFolder folder;
  write_netcdf(folder.path() / "a.nc", GENERATE(NC_CLOBBER, NC_64BIT_OFFSET, NC_64BIT_DATA));
  const auto whole = test::read_file(folder.path() / "a.nc");
  const auto header = whole.substr(0, whole.size() - 63 * 4);
  CHECK(classic_variable_ends(header) == std::vector<std::int64_t>{std::ssize(whole)});
  for (std::size_t size = 0; size < header.size(); ++size) CHECK(!classic_variable_ends(header.substr(0, size)));

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    auto damaged = header;
    for (int count = 0; count < 2; ++count) damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      for (const auto end : classic_variable_ends(damaged).value_or(std::vector<std::int64_t>{})) REQUIRE(end >= 0);
    } catch (const Error& error) {
      refused += error.code() == Errc::invalid_argument ? 1 : 0;
    }
  }
  CHECK(refused > 0);
}

}  // namespace
}  // namespace shoal
