#include "core/ir/dtype_table.hpp"
#include "core/ir/host_values.hpp"
#include "core/ir/scalar_math.hpp"
#include "core/ir/scalar_value.hpp"

#include <algorithm>
#include <complex>
#include <utility>

namespace shoal {

using detail::HostAccess;

HostArray::HostArray(const void* values, std::size_t count, DType dtype, const Shape& shape) {
  auto lengths = checked_dims(shape);
  if (std::cmp_not_equal(count, product(lengths))) {
    fail(Errc::invalid_argument, "HostArray: {} values do not make up shape {}", count, to_string(shape));
  }
  const auto size_bytes = product(lengths) * item_bytes(dtype);
  auto memory = allocate_host(size_bytes);
  std::copy_n(static_cast<const std::byte*>(values), size_bytes, memory.get());
  *this = HostAccess::host_array({std::move(lengths), dtype, std::move(memory)});
}

Shape HostArray::shape() const { return HostAccess::values(*this).shape; }
int HostArray::ndim() const { return static_cast<int>(HostAccess::values(*this).shape.size()); }
std::int64_t HostArray::size() const { return product(HostAccess::values(*this).shape); }
DType HostArray::dtype() const { return HostAccess::values(*this).dtype; }

const void* HostArray::data_as(DType wanted) const {
  if (wanted != dtype()) {
    fail(Errc::invalid_argument, "the array holds {}, not {}; to_vector() converts", to_string(dtype()),
         to_string(wanted));
  }
  return values_->memory.get();
}

HostArray HostArray::astype(DType wanted) const {
  if (wanted == dtype()) return *this;
  if (is_complex(dtype()) && !is_complex(wanted))
    fail(Errc::invalid_argument, "the array holds {}, which does not fit {}", to_string(dtype()), to_string(wanted));
  auto memory = allocate_host(size() * item_bytes(wanted));
  visit_dtype(dtype(), [&]<class From>(From) {
    visit_dtype(wanted, [&]<class To>(To) {
      const auto* from = reinterpret_cast<const From*>(values_->memory.get());
      std::transform(from, from + size(), reinterpret_cast<To*>(memory.get()), math::convert<To, From>);
    });
  });
  return HostAccess::host_array({values_->shape, wanted, std::move(memory)});
}

Scalar HostArray::only_element(DType wanted) const {
  if (size() != 1) fail(Errc::invalid_argument, "item() needs one element, but the shape is {}", to_string(shape()));
  const auto value = is_built_in(dtype())
                         ? visit_built_in(dtype(), [this]<class T>(T) { return Scalar(values<T>()[0]); })
                     : is_half(dtype()) ? Scalar(to_vector<double>()[0])
                                        : Scalar(to_vector<std::complex<double>>()[0]);
  scalar_bits(value, wanted);  // throws if it does not fit
  return value;
}

}  // namespace shoal
