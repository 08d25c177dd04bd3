// usage: checking_client WORKERS [hold]
// Connects to the default cluster, persists an array, and checks a + a.T and a sum. With `hold` it waits for a line on
// stdin between the two.
#include <shoal/shoal.hpp>

#include <cmath>
#include <iostream>

namespace {

constexpr std::int64_t n = 400;

void say(const char* line) { std::cout << line << '\n' << std::flush; }

void check(const shoal::Client& client, const shoal::Array& persisted, std::span<const double> a) {
  const auto result = client.compute(persisted + persisted.T());
  const auto values = result.values<double>();
  double sum = 0;
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      if (values[i * n + j] != a[i * n + j] + a[j * n + i]) throw std::runtime_error("a + a.T is wrong");
      sum += a[i * n + j];
    }
  }
  const bool close = std::abs(client.compute(persisted.sum()).item<double>() - sum) <= sum * 1e-10;
  if (!close) throw std::runtime_error("the sum is wrong");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: checking_client WORKERS [hold]");
  const auto client = shoal::Client::connect();
  say("connected");
  client.wait_for_workers(std::stoi(argv[1]));
  // By rows, so that a + a.T has to move chunks between workers.
  const auto persisted = client.persist(shoal::RandomState(7).normal(10, 1, {n, n}, {.chunks = {100, 100}}),
                                        {.placement = shoal::Placement::contiguous});
  const auto a = client.compute(persisted);
  if (argc > 2) {
    say("holding");
    std::cin.get();
  }
  check(client, persisted, a.values<double>());
  say("ok");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
