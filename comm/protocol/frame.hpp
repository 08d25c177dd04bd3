#pragma once

#include "core/base/ids.hpp"

#include <cstdint>

namespace shoal {

inline constexpr std::uint32_t protocol_version = 5;

// The header of everything that crosses a link, through its stream or through UCX. Its size, and its first two fields,
// are the same in every later version of the protocol.
struct Frame {
  enum class Kind : std::uint32_t {
    message,  // the body is an encoded Message
    ping,
    pong,

    // Chunks.
    small_chunk,   // the body is the whole chunk
    direct_chunk,  // UCX moves the whole chunk between the two buffers
    written,       // the chunk is in the shared rows that the fetch named
    piece,         // the body is a piece, which holds a place in the sender's window
    shared_piece,  // the piece is in the sender's segment, at its place in the window
    piece_taken,   // that place is free again

    // Setting up a segment for pieces. The body of an offer is a SegmentName.
    segment_offered,
    segment_accepted,
    segment_declined,

    // Setting up UCX. The end that called the link also makes this connection.
    ucx_wanted,   // the caller asks to be invited
    ucx_invited,  // `transfer` is a key, and `place` the port of UCX's listener
    ucx_claimed,  // through UCX, with the key
    ucx_failed,   // the body says why
  };

  static constexpr std::uint32_t shoal_magic = 0x6c6f6873;

  std::uint32_t magic = shoal_magic;
  std::uint32_t version = protocol_version;
  Kind kind = Kind::message;
  std::uint32_t place = 0;
  std::uint64_t size_bytes = 0;  // of the body, or of a shared piece
  TransferId transfer = 0;
  std::uint64_t offset_bytes = 0;  // of a piece in its chunk
  std::uint64_t chunk_bytes = 0;
};

}  // namespace shoal
