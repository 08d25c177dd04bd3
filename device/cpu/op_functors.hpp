// Each row of the op table as a type, such as add_op, for loops to be compiled around.
#pragma once

#include "core/ir/op.hpp"
#include "core/ir/scalar_math.hpp"

#include <cmath>
#include <type_traits>

namespace shoal::cpu {

using namespace math;

#define SHOAL_FUNCTOR(name, op_arity, op_domain, op_result, ...)                                                    \
  struct name##_op {                                                                                                \
    static constexpr int arity = op_arity;                                                                          \
    static constexpr Domain domain = Domain::op_domain;                                                             \
    template <class T>                                                                                              \
    using Result = std::conditional_t<OpResult::op_result == OpResult::boolean, bool, T>;                           \
    template <class T>                                                                                              \
    static Result<T> apply(std::conditional_t<arity == 3, bool, T> a, [[maybe_unused]] T b, [[maybe_unused]] T c) { \
      return static_cast<Result<T>>(__VA_ARGS__);                                                                   \
    }                                                                                                               \
  };
SHOAL_OPS(SHOAL_FUNCTOR)
#undef SHOAL_FUNCTOR

}  // namespace shoal::cpu
