#pragma once

#include <compare>
#include <cstdint>

namespace shoal {

using NodeId = std::uint32_t;    // an index into a graph's nodes
using WorkerId = std::uint32_t;  // counted from zero by the scheduler, and never reused
using ClientId = std::uint32_t;  // counted from one
using RunId = std::uint64_t;     // one attempt at a graph; later runs have larger ids
using LinkId = std::uint64_t;    // a connection, within one process
using TransferId = std::uint64_t;

// A client's call. Each client counts up from a base of its own, so these are unique in a cluster.
using RequestId = std::uint64_t;
inline constexpr int request_counter_bits = 40;
constexpr ClientId client_of(RequestId request) { return static_cast<ClientId>(request >> request_counter_bits); }
constexpr RequestId first_request_of(ClientId client) { return RequestId{client} << request_counter_bits; }
// The scheduler counts the calls that it makes on a client's behalf from here.
constexpr RequestId first_own_call_for(ClientId client) { return first_request_of(client) + (RequestId{3} << 38); }
// So many clients have ids of their own, and then those of departed clients are used again.
inline constexpr ClientId max_client_id = (1U << (64 - request_counter_bits)) - 2;

// A persisted chunk: an output of the graph that a request submitted.
struct ChunkId {
  RequestId graph = 0;
  std::uint64_t output = 0;

  auto operator<=>(const ChunkId&) const = default;
};

// The chunks of one persisted array.
struct ChunkRange {
  RequestId graph = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

}  // namespace shoal
