#pragma once

#include "comm/messages.hpp"

#include <memory>
#include <span>

namespace shoal {

inline constexpr std::size_t max_message_bytes = std::size_t{1} << 30;

struct Encoded {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

Encoded encode_message(const Message& message);

// Throws unless the bytes, aligned to 8, are a well-formed message whose graph, if any, is valid.
Message decode_message(std::span<const std::byte> bytes);

}  // namespace shoal
