#pragma once

#include <shoal/shape.hpp>

#include <optional>
#include <variant>

namespace shoal {

namespace detail {
struct Access;
}

/// Python's start:stop:step. Negative bounds count from the end, and bounds past an end stop there.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

/// Adds an axis of length 1.
inline constexpr struct NewAxis {
} newaxis;

/// Stands for all the axes that the other indexes leave.
inline constexpr struct Ellipsis {
} ellipsis;

/// What to take along one axis. An integer drops the axis.
class Index {
 public:
  template <std::integral T>
  Index(T position) : value_(Integer(position).value()) {}
  Index(Slice slice) : value_(slice) {}
  Index(NewAxis tag) : value_(tag) {}
  Index(Ellipsis tag) : value_(tag) {}

 private:
  friend struct detail::Access;

  std::variant<std::int64_t, Slice, NewAxis, Ellipsis> value_;
};

}  // namespace shoal
