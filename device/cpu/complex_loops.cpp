#include "core/ir/complex_math.hpp"
#include "device/cpu/loops.hpp"

#include <type_traits>

namespace shoal::cpu {
namespace {

using math::Complex;

template <class Operand, class Function>
void each(std::byte* out, const std::byte* a, const std::byte* b, const std::byte* /*c*/, std::int64_t count) {
  const auto* first = reinterpret_cast<const Operand*>(a);
  const auto* second = reinterpret_cast<const Operand*>(b);
  const auto at = [=](std::int64_t i) {
    if constexpr (std::is_invocable_v<Function, Operand>) {
      return Function()(first[i]);
    } else {
      return Function()(first[i], second[i]);
    }
  };
  auto* results = reinterpret_cast<decltype(at(0))*>(out);
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) results[i] = at(i);
}

#define SHOAL_FUNCTOR(name)                                                                     \
  struct name##_of {                                                                            \
    auto operator()(auto... operands) const -> decltype(math::complex_ops::name(operands...)) { \
      return math::complex_ops::name(operands...);                                              \
    }                                                                                           \
  };
SHOAL_COMPLEX_OPS(SHOAL_FUNCTOR)
SHOAL_FUNCTOR(make_complex)
#undef SHOAL_FUNCTOR

template <class Real>
void pick(std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i)
    reinterpret_cast<Complex<Real>*>(out)[i] = reinterpret_cast<const Complex<Real>*>(a[i] != std::byte{} ? b : c)[i];
}

template <class Real>
Loop loop_for(Op op) {
  if (op == Op::make_complex) return each<Real, make_complex_of>;
  if (op == Op::where) return pick<Real>;
#define SHOAL_CASE(name) \
  if (op == Op::name) return each<Complex<Real>, name##_of>;
  SHOAL_COMPLEX_OPS(SHOAL_CASE)
#undef SHOAL_CASE
  return nullptr;
}

}  // namespace

Loop complex_loop(Op op, DType operands) {
  return info(operands).real == DType::float32 ? loop_for<float>(op) : loop_for<double>(op);
}

}  // namespace shoal::cpu
