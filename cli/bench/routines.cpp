#include "cli/bench/routines.hpp"

#include "cli/bench/verify_routines.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/fft.hpp>
#include <shoal/indexing.hpp>
#include <shoal/linalg.hpp>
#include <shoal/random.hpp>

namespace shoal::cli {
namespace {

constexpr double mean_value = 10;

Array stored_normals(const Client& client, std::uint64_t seed, const Shape& shape, const Chunks& chunks) {
  return client.persist(RandomState(seed).normal(mean_value, 1, shape, {.chunks = chunks}));
}

}  // namespace

Prepared tall_svd(const Client& client, const Problem& problem) {
  const auto a = stored_normals(client, 42, {problem.size, problem.second_size}, {problem.chunk_size, -1});
  return {[=] {
            const auto [u, s, vh] = linalg::svd(a, {.full_matrices = false});
            return client.evaluate({u, s, vh}, {});
          },
          [=](const Evaluated& result) { verify_svd(client, a, {result.kept[0], result.kept[1], result.kept[2]}); }};
}

Prepared column_fft(const Client& client, const Problem& problem) {
  const auto a = stored_normals(client, 42, {problem.size, problem.size}, {-1, problem.chunk_size});
  return {[=] { return client.evaluate({fft::fft(a, {.axis = 0})}, {}); },
          [=](const Evaluated& result) { verify_column_spectra(client, a, result.kept[0]); }};
}

Prepared col_mask(const Client& client, const Problem& problem) {
  const auto x = stored_normals(client, 42, {problem.size}, problem.chunk_size);
  const auto y = stored_normals(client, 43, {problem.size}, problem.chunk_size);
  return {[=] { return client.evaluate({client.extract(y > mean_value, x)}, {}); },
          [=](const Evaluated& result) { verify_masked(client, x, y, mean_value, result.kept[0]); }};
}

Prepared col_gather(const Client& client, const Problem& problem) {
  const auto x = stored_normals(client, 42, {problem.size}, problem.chunk_size);
  const auto indexes =
      client.persist(RandomState(43).integers(0, problem.size, {problem.second_size}, {.chunks = problem.chunk_size}));
  return {[=] { return client.evaluate({take(x, indexes)}, {}); },
          [=](const Evaluated& result) { verify_gathered(client, x, indexes, result.kept[0]); }};
}

}  // namespace shoal::cli
