#include "array/api/broadcast.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/statistics.hpp>

#include <algorithm>

namespace shoal {
namespace {

Array covariances(const char* function, const Array& a, const CovarianceOptions& options) {
  if (a.ndim() > 2)
    fail(Errc::invalid_argument, "{} takes one or two axes, not shape {}", function, to_string(a.shape()));
  const auto table = (a.ndim() == 2 ? a : a.reshape({1, a.size()})).astype(in_double(a.dtype()));
  const auto observations = options.rowvar || a.ndim() < 2 ? 1 : 0;
  const auto centred = table - table.mean({.axis = observations, .keepdims = true});
  const auto products = observations == 1 ? matmul(centred, conj(centred).T()) : matmul(centred.T(), conj(centred));
  return products / std::max<std::int64_t>(table.shape()[observations] - options.ddof, 0);
}

}  // namespace

Array cov(const Array& a, const CovarianceOptions& options) { return squeeze(covariances("cov", a, options)); }

Array corrcoef(const Array& a, const CovarianceOptions& options) {
  const auto all = covariances("corrcoef", a, options);
  const auto deviations = sqrt(real(linalg::diagonal(all)));
  const auto scaled = [&](const Array& part) { return clip(part / expand_dims(deviations, 1) / deviations, -1, 1); };
  return squeeze(is_complex(a.dtype()) ? make_complex(scaled(real(all)), scaled(imag(all))) : scaled(all));
}

}  // namespace shoal
