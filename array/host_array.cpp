#include "array/access.hpp"
#include "array/scalar_value.hpp"
#include "core/dtype_table.hpp"
#include "core/scalar_math.hpp"

#include <algorithm>

namespace shoal {

using detail::Access;

Shape HostArray::shape() const { return Access::values(*this).shape; }
std::int64_t HostArray::size() const { return product(Access::values(*this).shape); }
DType HostArray::dtype() const { return Access::values(*this).dtype; }

const void* HostArray::data_as(DType wanted) const {
  if (wanted != dtype()) {
    fail(Errc::invalid_argument, "the array holds {}, not {}; to_vector() converts", to_string(dtype()),
         to_string(wanted));
  }
  return values_->memory.get();
}

HostArray HostArray::astype(DType wanted) const {
  if (wanted == dtype()) return *this;
  auto memory = allocate_host(size() * item_bytes(wanted));
  visit_dtype(dtype(), [&]<class From>(From) {
    visit_dtype(wanted, [&]<class To>(To) {
      std::ranges::transform(values<From>(), reinterpret_cast<To*>(memory.get()), math::convert<To, From>);
    });
  });
  return Access::host_array({values_->shape, wanted, std::move(memory)});
}

Scalar HostArray::only_element(DType wanted) const {
  if (size() != 1) fail(Errc::invalid_argument, "item() needs one element, but the shape is {}", to_string(shape()));
  const auto value = visit_dtype(dtype(), [this]<class T>(T) { return Scalar(values<T>()[0]); });
  scalar_bits(value, wanted);  // throws if it does not fit
  return value;
}

}  // namespace shoal
