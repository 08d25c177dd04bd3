#pragma once

#include <shoal/async.hpp>
#include <shoal/compute_options.hpp>
#include <shoal/unique.hpp>

namespace shoal {
class Client;
}

namespace shoal::detail {

/// The calls of a `Client` whose results have shapes that depend on values. Each makes a run to count, and returns lazy
/// arrays of known shape. While those live, the workers keep the mask or the sorted values that they refer to.
class SelectionCalls {
 public:
  /// The elements where the condition is true, in row-major order: NumPy's a[mask]. The condition has the shape of the
  /// array's first axes, which become one.
  Array extract(const Array& condition, const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_extract(const Array& condition, const Array& array, const ComputeOptions& options = {},
                     Token&& token = {}) const {
    return initiate<Array>(&begin_extract, std::forward<Token>(token), caller(), condition, array, options);
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_extract(const Array& condition, const Array& array, Token&& token) const {
    return async_extract(condition, array, {}, std::forward<Token>(token));
  }

  /// The slices along an axis where the condition is true. The condition has one element for each slice.
  Array compress(const Array& condition, const Array& array, int axis, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_compress(const Array& condition, const Array& array, int axis, const ComputeOptions& options = {},
                      Token&& token = {}) const {
    return initiate<Array>(&begin_compress, std::forward<Token>(token), caller(), condition, array, axis, options);
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_compress(const Array& condition, const Array& array, int axis, Token&& token) const {
    return async_compress(condition, array, axis, {}, std::forward<Token>(token));
  }

  /// The indexes of the elements that are not zero, as one array for each axis.
  std::vector<Array> nonzero(const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_nonzero(const Array& array, const ComputeOptions& options = {}, Token&& token = {}) const {
    return initiate<std::vector<Array>>(&begin_nonzero, std::forward<Token>(token), caller(), array, options);
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_nonzero(const Array& array, Token&& token) const {
    return async_nonzero(array, {}, std::forward<Token>(token));
  }

  /// Each slice along an axis, as many times as its element of `counts` says.
  Array repeat(const Array& array, const Array& counts, int axis, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_repeat(const Array& array, const Array& counts, int axis, const ComputeOptions& options = {},
                    Token&& token = {}) const {
    return initiate<Array>(&begin_repeat, std::forward<Token>(token), caller(), array, counts, axis, options);
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_repeat(const Array& array, const Array& counts, int axis, Token&& token) const {
    return async_repeat(array, counts, axis, {}, std::forward<Token>(token));
  }

  /// The distinct values of the flattened array, in ascending order. Each NaN is distinct.
  Array unique_values(const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_unique_values(const Array& array, const ComputeOptions& options = {}, Token&& token = {}) const {
    return initiate<Array>(&begin_unique_values, std::forward<Token>(token), caller(), array, options);
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_unique_values(const Array& array, Token&& token) const {
    return async_unique_values(array, {}, std::forward<Token>(token));
  }

  UniqueCounts unique_counts(const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_unique_counts(const Array& array, const ComputeOptions& options = {}, Token&& token = {}) const {
    return initiate<UniqueCounts>(&begin_unique_counts, std::forward<Token>(token), caller(), array, options);
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_unique_counts(const Array& array, Token&& token) const {
    return async_unique_counts(array, {}, std::forward<Token>(token));
  }

  UniqueInverse unique_inverse(const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_unique_inverse(const Array& array, const ComputeOptions& options = {}, Token&& token = {}) const {
    return initiate<UniqueInverse>(&begin_unique_inverse, std::forward<Token>(token), caller(), array, options);
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_unique_inverse(const Array& array, Token&& token) const {
    return async_unique_inverse(array, {}, std::forward<Token>(token));
  }

  UniqueAll unique_all(const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_unique_all(const Array& array, const ComputeOptions& options = {}, Token&& token = {}) const {
    return initiate<UniqueAll>(&begin_unique_all, std::forward<Token>(token), caller(), array, options);
  }
  template <TokenBeside<ComputeOptions> Token>
  auto async_unique_all(const Array& array, Token&& token) const {
    return async_unique_all(array, {}, std::forward<Token>(token));
  }

 private:
  using Caller = std::shared_ptr<const Client>;
  Caller caller() const;

  static void begin_extract(const Handler<Array>& handler, const Caller& client, const Array& condition,
                            const Array& array, const ComputeOptions& options);
  static void begin_compress(const Handler<Array>& handler, const Caller& client, const Array& condition,
                             const Array& array, int axis, const ComputeOptions& options);
  static void begin_nonzero(const Handler<std::vector<Array>>& handler, const Caller& client, const Array& array,
                            const ComputeOptions& options);
  static void begin_repeat(const Handler<Array>& handler, const Caller& client, const Array& array, const Array& counts,
                           int axis, const ComputeOptions& options);
  static void begin_unique_values(const Handler<Array>& handler, const Caller& client, const Array& array,
                                  const ComputeOptions& options);
  static void begin_unique_counts(const Handler<UniqueCounts>& handler, const Caller& client, const Array& array,
                                  const ComputeOptions& options);
  static void begin_unique_inverse(const Handler<UniqueInverse>& handler, const Caller& client, const Array& array,
                                   const ComputeOptions& options);
  static void begin_unique_all(const Handler<UniqueAll>& handler, const Caller& client, const Array& array,
                               const ComputeOptions& options);
};

}  // namespace shoal::detail
