// A principal component analysis of noisy samples, checked against the directions and spreads that they were made from.
#include <shoal/shoal.hpp>

#include <iostream>

namespace {

constexpr std::int64_t count = 40'000;
constexpr std::int64_t features = 20;
constexpr std::int64_t k = 3;

struct Components {
  shoal::Array directions;  // one in each row
  shoal::Array spreads;     // the standard deviation along each
};

// The thin SVD of a tall matrix is spread over the workers. Its u is as large as the samples, and is never computed.
Components analyse(const shoal::Array& samples) {
  const auto svd = shoal::linalg::svd(samples - samples.mean(0), {.full_matrices = false});
  const shoal::Slice largest{0, k};
  return {svd.vh[largest], sqrt(square(svd.s[largest]) / (count - 1))};
}

}  // namespace

int main() try {
  const auto cluster = shoal::LocalCluster::start({.n_workers = 2});
  const auto client = shoal::Client::connect(cluster);

  shoal::RandomState random(4);
  const Components planted{shoal::linalg::qr(random.normal(0, 1, {features, k})).q.T(),
                           shoal::from_array(std::vector{9.0, 5.0, 2.0}, {k})};
  const auto scores = random.normal(0, 1, {count, k}, {.chunks = {5000, -1}}) * planted.spreads;
  const auto noise = random.normal(100, 0.1, {count, features}, {.chunks = {5000, -1}});
  const auto samples = client.persist(matmul(scores, planted.directions) + noise);

  // One call keeps both results, so the samples are factorised once.
  const auto found = analyse(samples);
  const auto kept = client.evaluate({found.directions, found.spreads}, {}).kept;
  const auto& directions = kept[0];
  const auto& spreads = kept[1];
  std::cout << "The spreads along the first " << k << " components: " << client.compute(spreads) << '\n';

  // The sign of a direction is arbitrary.
  const auto cosines = abs(vecdot(directions, planted.directions));
  const auto close = cosines > 0.999 && abs(spreads / planted.spreads - 1) < 0.02;
  if (!client.compute(close.all()).item<bool>()) throw std::runtime_error("the components are wrong");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
