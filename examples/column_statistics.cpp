// column_statistics [FILE.npy]
// Prints statistics of each column of a matrix, skipping NaN. Without a file it writes one whose answers are known.
#include <shoal/shoal.hpp>

#include <cmath>
#include <filesystem>
#include <iostream>
#include <limits>
#include <random>

namespace {

namespace fs = std::filesystem;

// A row for each statistic.
shoal::HostArray describe(const shoal::Client& client, const fs::path& path) {
  const auto a = client.open_npy(path, {.dtype = shoal::DType::float64});
  if (a.shape().size() != 2) throw std::runtime_error(path.string() + " does not hold a matrix");
  auto table = client.compute(
      shoal::stack({count_nonzero(!isnan(a), 0), nanmean(a, 0), nanstd(a, 0), nanmin(a, 0), nanmax(a, 0)}));
  std::cout << "Count, mean, standard deviation, minimum and maximum of each column:\n" << table << '\n';
  return table;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (!fs::create_directory(path)) throw std::runtime_error(path.string() + " exists already");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  const fs::path path = fs::temp_directory_path() / ("shoal-example-" + std::to_string(std::random_device()()));
};

void check_on_own_file(const shoal::Client& client) {
  // Column j holds (j + 1) times 0, 1, ... n - 1, and then a NaN.
  constexpr double n = 100'000;
  constexpr std::int64_t columns = 4;
  const auto rows = expand_dims(shoal::arange(n + 1, {.chunks = 30'000}), 1);
  const auto matrix = (rows * shoal::arange(1, columns + 1)).set({-1}, std::numeric_limits<double>::quiet_NaN());
  const TemporaryFolder folder;
  client.to_npy(matrix, folder.path / "matrix.npy");

  const auto table = describe(client, folder.path / "matrix.npy");
  const auto found = table.values<double>();
  for (std::int64_t j = 0; j < columns; ++j) {
    const auto scale = static_cast<double>(j + 1);
    auto at = j;
    for (const auto expected : {n, scale * (n - 1) / 2, scale * std::sqrt((n * n - 1) / 12), 0.0, scale * (n - 1)}) {
      const bool close = std::abs(found[at] - expected) <= 1e-12 * expected;
      if (!close) throw std::runtime_error("a statistic of column " + std::to_string(j) + " is wrong");
      at += columns;
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 2});
  const auto client = shoal::Client::connect(cluster);
  if (argc > 1) {
    static_cast<void>(describe(client, argv[1]));
  } else {
    check_on_own_file(client);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
