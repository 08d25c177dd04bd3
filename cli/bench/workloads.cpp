#include "cli/bench/workloads.hpp"

#include "cli/bench/verify.hpp"

#include <shoal/shoal.hpp>

namespace shoal::cli {
namespace {

Array input(const Problem& problem) {
  return RandomState(42).normal(10, 1, {problem.size, problem.size}, {.chunks = problem.chunk_size});
}

Prepared generate(const Client& client, const Problem& problem) {
  return {[=] {
            const auto a = input(problem);
            return client.evaluate({a + a.T()}, {});
          },
          [=](const Evaluated& result) { verify_transpose_add(client, input(problem), result.kept[0]); }};
}

Prepared stored_transpose_add(const Client& client, const Array& a) {
  return {[=] { return client.evaluate({a + a.T()}, {}); },
          [=](const Evaluated& result) { verify_transpose_add(client, a, result.kept[0]); }};
}

Prepared resident(const Client& client, const Problem& problem) {
  return stored_transpose_add(client, client.persist(input(problem)));
}

Prepared exchange(const Client& client, const Problem& problem) {
  return stored_transpose_add(client, client.persist(input(problem), {.placement = Placement::contiguous}));
}

Prepared fetch(const Client& client, const Problem& problem) {
  return {[=] {
            const auto a = input(problem);
            return client.evaluate({}, {a + a.T()});
          },
          [=](const Evaluated& result) { verify_transpose_add(client.compute(input(problem)), result.values[0]); }};
}

Prepared transpose_sum(const Client& client, const Problem& problem) {
  const auto a = client.persist(input(problem));
  return {[=] { return client.evaluate({}, {(a + a.T()).sum()}); },
          [=](const Evaluated& result) { verify_sum(client, a, result.values[0].item<double>() / 2); }};
}

Prepared sum(const Client& client, const Problem& problem) {
  const auto a = client.persist(input(problem));
  return {[=] { return client.evaluate({}, {a.sum()}); },
          [=](const Evaluated& result) { verify_sum(client, a, result.values[0].item<double>()); }};
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all{
      {"generate", generate}, {"resident", resident}, {"transpose_sum", transpose_sum},
      {"exchange", exchange}, {"fetch", fetch},       {"sum", sum}};
  return all;
}

}  // namespace shoal::cli
