#pragma once

#include <shoal/index.hpp>
#include <shoal/scalar.hpp>
#include <shoal/shape.hpp>

#include <memory>
#include <span>
#include <vector>

namespace shoal {

namespace detail {
struct HostAccess;
struct HostValues;
}  // namespace detail

/// An array in the caller's memory, row-major. Copies share the values, which never change.
class [[nodiscard]] HostArray {
 public:
  /// An empty handle. Using it throws.
  HostArray() noexcept = default;
  /// A copy of contiguous numbers, such as a `std::vector`'s. Throws unless they fill the shape.
  template <class Range, class T = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>>
  HostArray(const Range& values, const Shape& shape)
      : HostArray(std::data(values), std::size(values), dtype_of<T>, shape) {}
  HostArray(const HostArray&) = default;
  HostArray(HostArray&&) noexcept = default;
  HostArray& operator=(const HostArray&) & = default;
  HostArray& operator=(HostArray&&) & noexcept = default;
  ~HostArray() = default;

  Shape shape() const;
  /// The number of axes.
  int ndim() const;
  /// The number of elements.
  std::int64_t size() const;
  DType dtype() const;

  /// NumPy's basic indexing, as on an Array: h[0], h[Slice{2, 8}], h[{1, 2}].item<double>(). It copies what it selects.
  HostArray operator[](const Index& index) const { return (*this)[std::span(&index, 1)]; }
  HostArray operator[](std::initializer_list<Index> indexes) const { return (*this)[std::span(indexes)]; }
  HostArray operator[](std::span<const Index> indexes) const;
#ifdef __cpp_multidimensional_subscript
  template <detail::OneIndex... Indexes>
    requires(sizeof...(Indexes) > 1)
  HostArray operator[](const Indexes&... indexes) const {
    return operator[](std::initializer_list<Index>{Index(indexes)...});
  }
#endif

  /// The values, without a copy. Throws unless T is the dtype.
  template <class T>
  std::span<const T> values() const& {
    return {static_cast<const T*>(data_as(dtype_of<T>)), static_cast<std::size_t>(size())};
  }
  template <class T>
  void values() const&& = delete;

  /// A copy of the values, converted to T. Complex values need a complex T.
  template <class T>
  std::vector<T> to_vector() const {
    const auto converted = astype(dtype_of<T>);
    const auto all = converted.template values<T>();
    return {all.begin(), all.end()};
  }

  /// The only element, converted to T. Throws if there is not exactly one, or if an integer or real T cannot hold it.
  template <class T>
  T item() const {
    return only_element(dtype_of<T>).template as<T>();
  }

 private:
  friend struct detail::HostAccess;

  HostArray(const void* values, std::size_t count, DType dtype, const Shape& shape);
  const void* data_as(DType wanted) const;
  HostArray astype(DType wanted) const;
  Scalar only_element(DType wanted) const;

  std::shared_ptr<const detail::HostValues> values_;
};

/// As Python's print() shows a NumPy array.
std::string to_string(const HostArray& array);
std::ostream& operator<<(std::ostream& out, const HostArray& array);

}  // namespace shoal
