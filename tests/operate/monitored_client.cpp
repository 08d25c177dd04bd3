// usage: monitored_client fail FILE | endless | futures
// Gives the default cluster's watchers something to see: an error that quotes a file's name, or work with a progress
// bar.
#include <shoal/shoal.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  const auto client = shoal::Client::connect();
  if (argc > 2) {
    client.to_npy(shoal::arange(10), argv[2]);
    const auto array = client.open_npy(argv[2]);
    std::filesystem::remove(argv[2]);
    (void)client.compute(array);
  } else if (argc > 1 && std::string_view(argv[1]) == "futures") {
    (void)client.gather(client.to_futures(shoal::arange(70, {.chunks = 10})), {.progress = true});
  } else {
    auto x = shoal::arange(std::int64_t{1} << 35, {.chunks = 1 << 20, .dtype = shoal::DType::float64});
    for (int i = 0; i < 4; ++i) x = 1 + 1 / x;
    (void)client.compute(x.sum(), {.progress = true});
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
