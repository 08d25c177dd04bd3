#pragma once

#include <shoal/cluster_info.hpp>

#include <catch2/catch_test_macros.hpp>

namespace shoal::test {

// Skips the test unless this many GPUs are visible.
void require_gpus(int count);

}  // namespace shoal::test

#define SHOAL_TEST_ON_BOTH(name, body)                       \
  static void body(shoal::DeviceKind device);                \
  TEST_CASE(name " (cpu)") { body(shoal::DeviceKind::cpu); } \
  TEST_CASE(name " (gpu)", "[gpu]") {                        \
    shoal::test::require_gpus(1);                            \
    body(shoal::DeviceKind::cuda);                           \
  }                                                          \
  static void body(shoal::DeviceKind device)
#define SHOAL_JOIN_TOKENS(a, b) a##b
#define SHOAL_UNIQUE_NAME(line) SHOAL_JOIN_TOKENS(test_body_, line)

// Defines a test for CPUs and one, tagged gpu, for GPUs. Its body sees `device`.
#define TEST_ON_BOTH_DEVICES(name) SHOAL_TEST_ON_BOTH(name, SHOAL_UNIQUE_NAME(__LINE__))
