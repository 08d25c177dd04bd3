#pragma once

#include "core/ir/box.hpp"
#include "core/ir/piece.hpp"

namespace shoal {

// Host memory that holds one box of an array, row-major.
struct HostBox {
  std::byte* data = nullptr;
  Box box{};
  std::int64_t item_bytes = 1;

  // Where the element at this index of the array is.
  std::byte* at(const Dims& index) const;
  // The bytes of a part, if they are one run, and otherwise nothing.
  std::optional<Bytes> run_of(const Box& part) const;
};

// Lengths are zero where the two do not meet.
Box intersection(const Box& a, const Box& b);

// The part must lie within both.
void copy_part(const HostBox& from, const HostBox& to, const Box& part);
// Sets each element of the part to the bytes of `item`.
void fill_part(const HostBox& to, const Box& part, std::span<const std::byte> item);

// Changes the byte order of each number, and of each half of a complex one.
void swap_bytes(Bytes values, DType dtype);

}  // namespace shoal
