#include "cli/bench/workloads.hpp"

#include "cli/bench/black_scholes.hpp"
#include "cli/bench/pattern.hpp"
#include "cli/bench/routines.hpp"
#include "cli/bench/stencil.hpp"
#include "cli/bench/steps.hpp"
#include "cli/bench/tables.hpp"
#include "cli/bench/tasks.hpp"
#include "cli/bench/verify.hpp"
#include "client/arrays/client_device.hpp"
#include "core/base/fail.hpp"
#include "core/ir/dims.hpp"
#include "core/os/system.hpp"

#include <shoal/shoal.hpp>

#include <dlpack/dlpack.h>

namespace shoal::cli {
namespace {

Array input(const Problem& problem, std::uint64_t seed) {
  return RandomState(seed).normal(10, 1, {problem.size, problem.size}, {.chunks = problem.chunk_size});
}

// The pattern's steps are the fractions of the roots of 2, 3 and 5.
constexpr std::array pattern_steps{0.41421356237309503, 0.7320508075688772, 0.2360679774997898};

Array stored_input(const Problem& problem, std::size_t which = 0) {
  if (problem.patterned) return pattern(problem.size, problem.chunk_size, 8, 12, pattern_steps[which]);
  return input(problem, 42 + which);
}

Array uniform_input(const Problem& problem, double low, double high, std::size_t which) {
  if (problem.patterned) return pattern(problem.size, problem.chunk_size, low, high, pattern_steps[which]);
  return RandomState(which).uniform(low, high, {problem.size, problem.size}, {.chunks = problem.chunk_size});
}

// Results go into memory that is used again, so each iteration has a seed of its own: old values would not verify.
Prepared generate(const Client& client, const Problem& problem) {
  const auto seed = std::make_shared<std::uint64_t>();
  return {[=] {
            const auto a = input(problem, ++*seed);
            return client.evaluate({a + a.T()}, {});
          },
          [=](const Evaluated& result) { verify_transpose_add(client, input(problem, *seed), result.kept[0]); }};
}

Prepared stored_transpose_add(const Client& client, const Array& a) {
  return {[=] { return client.evaluate({a + a.T()}, {}); },
          [=](const Evaluated& result) { verify_transpose_add(client, a, result.kept[0]); }};
}

Prepared resident(const Client& client, const Problem& problem) {
  return stored_transpose_add(client, client.persist(stored_input(problem)));
}

Prepared exchange(const Client& client, const Problem& problem) {
  return stored_transpose_add(client, client.persist(stored_input(problem), {.placement = Placement::contiguous}));
}

// The first of two workers holds the upper half of `a`. The right half of that belongs to the second in the result.
Prepared transfer(const Client& client, const Problem& problem) {
  const ComputeOptions in_order{.placement = Placement::contiguous};
  const auto a = client.persist(stored_input(problem), in_order);
  const auto middle = problem.size / problem.chunk_size / 2 * problem.chunk_size;
  if (middle == 0) fail(Errc::invalid_argument, "transfer needs a --chunk-size that is at most half of --size");
  const Slice first{.stop = middle};
  const Slice second{.start = middle, .stop = 2 * middle};
  const auto stacked = concat({a[{first, first}], a[{first, second}]});
  return {[=] { return client.evaluate({stacked}, {}, in_order); },
          [=](const Evaluated& result) { verify_copy(client, stacked, result.kept[0]); }};
}

Prepared fetch(const Client& client, const Problem& problem) {
  const auto seed = std::make_shared<std::uint64_t>();
  return {
      [=] {
        const auto a = input(problem, ++*seed);
        return client.evaluate({}, {a + a.T()});
      },
      [=](const Evaluated& result) { verify_transpose_add(client.compute(input(problem, *seed)), result.values[0]); }};
}

Prepared fetch_into(const Client& client, const Problem& problem) {
  const auto worker = client.info().workers.at(0);
  const bool on_gpu = worker.device == DeviceKind::cuda && worker.host == host_name();
  const auto device = ClientDevice::of(on_gpu ? std::optional(0) : std::nullopt);
  const auto memory = device->allocate(problem.bytes());
  const auto seed = std::make_shared<std::uint64_t>();
  return {
      [=] {
        std::array shape{problem.size, problem.size};
        const DLTensor tensor{
            memory.get(), {on_gpu ? kDLCUDA : kDLCPU, 0}, 2, {kDLFloat, 64, 1}, shape.data(), nullptr, 0};
        const auto a = input(problem, ++*seed);
        client.compute_into(a + a.T(), tensor);
        return Evaluated();
      },
      [=](const Evaluated& result) { verify_transpose_add(client.compute(input(problem, *seed)), result.values[0]); },
      [=] {
        const auto host = device->download({memory.get(), static_cast<std::size_t>(problem.bytes())});
        return HostArray(std::span(reinterpret_cast<const double*>(host.get()), problem.size * problem.size),
                         {problem.size, problem.size});
      }};
}

Prepared transpose_sum(const Client& client, const Problem& problem) {
  const auto a = client.persist(stored_input(problem));
  return {[=] { return client.evaluate({}, {(a + a.T()).sum()}); },
          [=](const Evaluated& result) { verify_sum(client, a, result.values[0].item<double>() / 2); }};
}

Prepared transpose_mul(const Client& client, const Problem& problem) {
  const auto a = client.persist(stored_input(problem));
  const auto formula = [](double own, double mirror, double /*other*/) { return own * mirror - 2; };
  return {[=] { return client.evaluate({a * a.T() - 2}, {}); },
          [=](const Evaluated& result) { verify_with_transpose(client, a, a, formula, result.kept[0]); }};
}

Prepared where_greater(const Client& client, const Problem& problem) {
  const auto a = client.persist(stored_input(problem));
  const auto b = client.persist(stored_input(problem, 1));
  const auto formula = [](double own, double mirror, double other) { return own > mirror ? own : other; };
  return {[=] { return client.evaluate({where(a > a.T(), a, b)}, {}); },
          [=](const Evaluated& result) { verify_with_transpose(client, a, b, formula, result.kept[0]); }};
}

Prepared sum(const Client& client, const Problem& problem) {
  const auto a = client.persist(stored_input(problem));
  return {[=] { return client.evaluate({}, {a.sum()}); },
          [=](const Evaluated& result) { verify_sum(client, a, result.values[0].item<double>()); }};
}

Prepared mean(const Client& client, const Problem& problem) {
  const auto a = client.persist(stored_input(problem));
  return {[=] { return client.evaluate({}, {a.mean()}); },
          [=](const Evaluated& result) {
            verify_sum(client, a, result.values[0].item<double>() * static_cast<double>(a.size()));
          }};
}

Prepared slice(const Client& client, const Problem& problem) {
  const auto a = client.persist(stored_input(problem));
  return {[=] { return client.evaluate({a[Slice{.step = 3}]}, {}); },
          [=](const Evaluated& result) { verify_every_third_row(client, a, result.kept[0]); }};
}

Prepared col_sum(const Client& client, const Problem& problem) {
  RandomState random(42);
  const auto column = [&] { return random.normal(10, 1, {problem.size}, {.chunks = problem.chunk_size}); };
  const auto columns = client.evaluate({column(), column()}, {}).kept;
  return {[=] { return client.evaluate({columns[0] + columns[1]}, {}); },
          [=](const Evaluated& result) { verify_column_sum(client, columns[0], columns[1], result.kept[0]); }};
}

Prepared frame_sum(const Client& client, const Problem& /*problem*/) {
  return {[=] {
            const DataFrame frame({{"a", arange(65536, {.chunks = 32768})}}, {.npartitions = 2});
            return Evaluated{.values = {client.compute(frame.sum())["a"]}};
          },
          [](const Evaluated& result) {
            require_close(result.values[0].item<double>(), 65535.0 * 65536 / 2, 0, "the sum");
          }};
}

Prepared arange_sum(const Client& client, const Problem& /*problem*/) {
  return {[=] { return client.evaluate({}, {arange(10000, {.chunks = 1000}).sum()}); },
          [](const Evaluated& result) {
            require_close(result.values[0].item<double>(), 9999.0 * 10000 / 2, 0, "the sum");
          }};
}

Prepared black_scholes(const Client& client, const Problem& problem) {
  const auto terms = client
                         .evaluate({uniform_input(problem, 50, 150, 0), uniform_input(problem, 50, 150, 1),
                                    uniform_input(problem, 0.25, 5, 2)},
                                   {})
                         .kept;
  return {[=] { return client.evaluate({call_price(terms[0], terms[1], terms[2])}, {}); },
          [=](const Evaluated& result) { verify_call_prices(client, terms, result.kept[0]); }};
}

Prepared standardise(const Client& client, const Problem& problem) {
  const auto a = client.persist(stored_input(problem));
  return {[=] { return client.evaluate({(a - a.mean(0)) / a.std({.axis = 0})}, {}); },
          [=](const Evaluated& result) { verify_standardised(client, a, result.kept[0]); }};
}

Prepared product(const Client& client, const Problem& problem) {
  const auto factors = client.evaluate({input(problem, 42), input(problem, 43)}, {}).kept;
  return {[=] { return client.evaluate({dot(factors[0], factors[1])}, {}); },
          [=](const Evaluated& result) { verify_product(client, factors[0], factors[1], result.kept[0]); }};
}

Prepared rechunk(const Client& client, const Problem& problem) {
  const auto width = band_width(problem.size, problem.chunk_size);
  const auto a = client.persist(stored_input(problem).rechunk({width, -1}));
  return {[=] { return client.evaluate({a.rechunk({-1, width})}, {}); },
          [=](const Evaluated& result) { verify_rechunked(client, a, result.kept[0]); }};
}

Prepared jacobi_steps(const Client& client, const Problem& problem) {
  constexpr int steps = 100;  // as in benchmarks/peer.py
  const auto a = client.persist(stored_input(problem));
  return {[=] {
            auto state = a;
            for (int step = 0; step < steps; ++step) state = jacobi_step(state);
            return client.evaluate({state}, {});
          },
          [=](const Evaluated& result) { verify_jacobi(client, a, steps, result.kept[0]); }};
}

}  // namespace

const std::vector<Workload>& workloads() {
  constexpr bool only_when_named = false;
  static const std::vector<Workload> all{{"generate", generate},
                                         {"resident", resident},
                                         {"transpose_sum", transpose_sum, Floor::read},
                                         {"transpose_mul", transpose_mul},
                                         {"where", where_greater},
                                         {"exchange", exchange},
                                         {"fetch", fetch, Floor::download},
                                         {"sum", sum, Floor::read},
                                         {"mean", mean, Floor::read},
                                         {"slice", slice},
                                         {"col_sum", col_sum, Floor::none},
                                         {"frame_sum", frame_sum, Floor::none},
                                         {"arange_sum", arange_sum, Floor::none},
                                         {"black_scholes", black_scholes},
                                         {"standardise", standardise},
                                         {"stencil", stencil},
                                         // A hundred matrix products take CPUs many minutes.
                                         {"dot", product, Floor::matrix_product, only_when_named},
                                         {"rechunk", rechunk, Floor::copy, only_when_named},
                                         {"jacobi_steps", jacobi_steps, Floor::copy, only_when_named},
                                         {"svd", tall_svd, Floor::none, only_when_named},
                                         {"fft", column_fft, Floor::copy, only_when_named},
                                         {"col_mask", col_mask, Floor::none, only_when_named},
                                         {"col_gather", col_gather, Floor::none, only_when_named},
                                         {"merge", merge_tables, Floor::none, only_when_named},
                                         {"groupby", group_table, Floor::none, only_when_named},
                                         {"shuffle", shuffle_table, Floor::none, only_when_named},
                                         {"transfer", transfer, Floor::none, only_when_named},
                                         {"fetch_into", fetch_into, Floor::copy, only_when_named},
                                         {"map", map_tasks, Floor::none, only_when_named},
                                         {"submit", submit_task, Floor::none, only_when_named}};
  return all;
}

}  // namespace shoal::cli
