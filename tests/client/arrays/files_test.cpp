#include "storage/npy/npy_header.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/test_cluster.hpp"

#include <boost/asio/use_future.hpp>

namespace shoal::test {
namespace {

namespace fs = std::filesystem;

std::ptrdiff_t files_in(const TempFolder& folder) { return std::distance(fs::directory_iterator(folder.path()), {}); }

// The scenarios are in programs/writing.cpp.
void check_scenario(const std::string& name, const TempFolder& folder) {
  const auto ran = run_shell("cd '" + folder.path().string() + "' && timeout 120 shoal_writing_program " + name);
  INFO(name << ": " << ran.out << ran.err);
  CHECK(ran.status == 0);
}

}  // namespace

TEST_ON_BOTH_DEVICES("arrays come back from .npy files as they were written") {
  const TestCluster on(device, 2);
  const TempFolder folder;
  const auto path = folder.path() / "café au lait.npy";
  for (const auto& a : {counting({7, 5, 3}, {3, 2, 2}, DType::int16).T(), full({}, 2.5F), zeros({0, 3}), arange(5) > 2,
                        arange(5, {.dtype = DType::float16}), make_complex(arange(5), 0.25),
                        make_complex(1, arange(3)).astype(DType::complex64)}) {
    on.client.async_to_npy(a, path, boost::asio::use_future).get();
    const auto opened = on.client.async_open_npy(path, {.chunks = 2}, boost::asio::use_future).get();
    CHECK(opened.shape() == a.shape());
    CHECK(opened.dtype() == a.dtype());
    CHECK(on.reals(real(opened)) == on.reals(real(a)));
    CHECK(on.reals(imag(opened)) == on.reals(imag(a)));
  }
  CHECK_FAILS(invalid_argument, "cannot hold bfloat16", on.client.to_npy(ones({2}, {.dtype = DType::bfloat16}), path));
  CHECK(files_in(folder) == 1);
}

TEST_ON_BOTH_DEVICES("a big-endian file in Fortran order gives the same values") {
  const TestCluster on(device, 2);
  const TempFolder folder;
  auto bytes = format_npy_header(DType::int16, {2, 3});
  bytes.replace(bytes.find('<'), 1, ">").replace(bytes.find("False"), 5, "True ");
  const auto a = on.client.open_npy(folder.write("a.npy", bytes + std::string{0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0}),
                                    {.chunks = {1, 2}});
  CHECK(a.chunks() == std::vector<Shape>{{1, 1}, {2, 1}});
  CHECK(on.ints(a) == Ints{1, 2, 3, 4, 5, 256});
}

TEST_CASE("a file that cannot be read is an error that names it") {
  const TestCluster on(DeviceKind::cpu, 1);
  const TempFolder folder;
  const auto path = folder.write("a.npy", format_npy_header(DType::int8, {4}) + "abc");
  CHECK_FAILS(invalid_argument, "a.npy: it is truncated", on.client.open_npy(path));
  CHECK_FAILS(io, "b.npy: No such file", on.client.open_npy(folder.path() / "b.npy"));
  CHECK_FAILS(io, "Is a directory", on.client.open_npy(folder.path()));

  on.client.to_npy(arange(4), path);
  const auto a = on.client.open_npy(path);
  on.client.to_npy(a + 1, path);
  CHECK(on.ints(on.client.open_npy(path)) == Ints{1, 2, 3, 4});
  CHECK_FAILS(data_lost, "a.npy has changed", on.ints(a));
  fs::remove(path);
  CHECK_FAILS(io, "every worker must see it", on.ints(a));
}

TEST_CASE("a failed write leaves the old file whole, and a good one keeps its mode") {
  const TestCluster on(DeviceKind::cpu, 2);
  const TempFolder folder;
  const auto path = folder.write("a.npy", "old");
  fs::permissions(path, fs::perms{0640});
  CHECK_FAILS(invalid_argument, "negative", on.client.to_npy(pow(2, 3 - arange(6, {.chunks = 2})), path));
  CHECK_FAILS(io, "not a regular file", on.client.to_npy(arange(1), folder.path()));
  CHECK_FAILS(io, "nowhere/a.npy", on.client.to_npy(arange(1), folder.path() / "nowhere/a.npy"));
  CHECK(read_file(path) == "old");
  CHECK(files_in(folder) == 1);
  on.client.to_npy(arange(1), path);
  CHECK(fs::status(path).permissions() == fs::perms{0640});
}

TEST_CASE("a program that exits during async_to_npy leaves no file") {
  for (const std::string how : {"exit", "quick_exit", "return"}) {
    const TempFolder folder;
    check_scenario(how, folder);
    INFO(how);
    CHECK(files_in(folder) == 0);
  }
}

TEST_CASE("a static's destructor can still write a file") {
  const TempFolder folder;
  check_scenario("destructor", folder);
  CHECK(fs::exists(folder.path() / "last.npy"));
}

TEST_CASE("under ulimit -f a larger result is fetched, and a larger file is an error") {
  const TempFolder folder;
  check_scenario("limit", folder);
  CHECK(files_in(folder) == 0);
}

}  // namespace shoal::test
