#pragma once

#include <shoal/shape.hpp>

#include <memory>
#include <optional>
#include <variant>
#include <vector>

namespace shoal {

class Array;
namespace detail {
struct Access;
struct Expression;
}  // namespace detail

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

/// What to take along one axis. An integer drops the axis. An Array holds integers, or is a mask of bools.
class Index {
 public:
  template <std::integral T>
  Index(T position) : value_(Integer(position).value()) {}
  Index(Slice slice) : value_(slice) {}
  Index(NewAxis tag) : value_(tag) {}
  Index(Ellipsis tag) : value_(tag) {}
  template <std::same_as<Array> Indexes>
  Index(const Indexes& indexes) : value_(indexes.expression_) {}

 private:
  friend struct detail::Access;

  std::variant<std::int64_t, Slice, NewAxis, Ellipsis, std::shared_ptr<const detail::Expression>> value_;
};

namespace detail {

// What commas make of indexes, and of indexes among which something else stands. No subscript takes the second.
struct IndexList : std::vector<Index> {};
struct NotAnIndex {};

template <class T, class... Options>
concept OneOf = (std::same_as<T, Options> || ...);
template <class T>
concept IndexClass = OneOf<T, Slice, NewAxis, Ellipsis, Index, IndexList, NotAnIndex>;
template <class T>
concept OneIndex = OneOf<T, Slice, NewAxis, Ellipsis, Index, Array> || (std::integral<T> && !std::same_as<T, bool>);

}  // namespace detail

/// In C++20, the comma of a[Slice{1, 3}, 0] is an operator, which would drop the first index. This one keeps both.
/// Nothing can do that for a comma between two integers or arrays, so write a[{1, 2}].
template <class Before, detail::OneIndex Last>
  requires(detail::IndexClass<Before> || detail::IndexClass<Last>)
auto operator,([[maybe_unused]] const Before& before, [[maybe_unused]] const Last& last) {
  if constexpr (detail::OneIndex<Before>) {
    return detail::IndexList{{Index(before), Index(last)}};
  } else if constexpr (std::same_as<Before, detail::IndexList>) {
    auto longer = before;
    longer.emplace_back(last);
    return longer;
  } else {
    return detail::NotAnIndex{};
  }
}

namespace detail {
// A list's own namespace is the only one that is searched for a comma between it and an integer.
using shoal::operator, ;
}  // namespace detail

}  // namespace shoal
