#include "device/cpu/loops.hpp"

#include "device/cpu/op_functors.hpp"
#include "device/cpu/vector_maths.hpp"
#include "device/cpu/vectorised.hpp"

#include <cmath>

namespace shoal::cpu {
namespace {

template <class To>
struct Cast {
  static constexpr int arity = 1;
  template <class T>
  static To apply(T a, T /*b*/, T /*c*/) {
    return convert<To>(a);
  }
};

template <class Functor, class T>
void apply_to_each(std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c, std::int64_t count) {
  // GCC vectorises little that loads a bool.
  using Stored = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;
  using First = std::conditional_t<Functor::arity == 3, unsigned char, Stored>;  // the condition of `where`
  using Operand = std::conditional_t<Functor::arity == 3, bool, T>;
  auto* results = reinterpret_cast<decltype(Functor::apply(Operand{}, T{}, T{}))*>(out);
  const auto* first = reinterpret_cast<const First*>(a);
  const auto* second = reinterpret_cast<const Stored*>(Functor::arity > 1 ? b : a);
  const auto* third = reinterpret_cast<const Stored*>(Functor::arity > 2 ? c : a);
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) results[i] = Functor::apply(Operand(first[i]), T(second[i]), T(third[i]));
}

template <class Functor, class T>
SHOAL_VECTORISED void loop(std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c,
                           std::int64_t count) {
  apply_to_each<Functor, T>(out, a, b, c, count);
}

template <class Functor, class T>
SHOAL_VECTORISED_WIDE void wide_loop(std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c,
                                     std::int64_t count) {
  apply_to_each<Functor, T>(out, a, b, c, count);
}

// Only AVX-512 converts between vectors of floats and of 64-bit integers.
template <class Integer, class Real>
constexpr bool needs_avx512 = std::is_integral_v<Integer> && sizeof(Integer) == 8 && std::is_floating_point_v<Real>;

template <class Functor>
Loop loop_for(DType operands) {
  return visit_built_in(operands, []<class T>(T) -> Loop {
    if constexpr (computes_in(Functor::domain, dtype_of<T>)) return loop<Functor, T>;
    return nullptr;
  });
}

}  // namespace

Loop op_loop(Op op, DType operands) {
  if (is_complex(operands) || op == Op::make_complex) return complex_loop(op, operands);
  if (is_half(operands)) return op_loop(Op::where, DType::uint16);
  if (const auto vector_loop = vector_maths_loop(op, operands)) return vector_loop;
  switch (op) {
#define SHOAL_CASE(name, ...) \
  case Op::name:              \
    return loop_for<name##_op>(operands);
    SHOAL_OPS(SHOAL_CASE)
#undef SHOAL_CASE
  }
  return nullptr;
}

Loop cast_loop(DType from, DType to) {
  return visit_dtype(from, [to]<class From>(From) {
    return visit_dtype(to, []<class To>(To) -> Loop {
      if constexpr (!casts_directly(dtype_for<From>, dtype_for<To>)) {
        return nullptr;
      } else if constexpr (needs_avx512<From, To> || needs_avx512<To, From>) {
        return wide_loop<Cast<To>, From>;
      } else {
        // A bool is stored as 0 or 1.
        return loop<Cast<To>, std::conditional_t<std::is_same_v<From, bool>, unsigned char, From>>;
      }
    });
  });
}

}  // namespace shoal::cpu
