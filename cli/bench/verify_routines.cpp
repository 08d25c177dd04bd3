#include "cli/bench/verify_routines.hpp"

#include "cli/bench/verify.hpp"
#include "core/base/fail.hpp"
#include "core/ir/dims.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/random.hpp>

#include <algorithm>
#include <complex>
#include <numbers>

namespace shoal::cli {
namespace {

constexpr std::int64_t checked_along_an_axis = 32;

void require_input(const Client& client, const Array& a) {
  require_mean_ten(client.compute(a.sum()).item<double>(), static_cast<double>(a.size()));
}

void require_elements(std::span<const double> got, std::span<const double> expected, double relative_tolerance,
                      const char* what) {
  require_close(static_cast<double>(got.size()), static_cast<double>(expected.size()), 0, "the number of elements");
  for (std::size_t i = 0; i < got.size(); ++i)
    require_close(got[i], expected[i], relative_tolerance * std::abs(expected[i]), what);
}

void require_vectors(const Client& client, const Array& got, const Array& expected, const char* what) {
  const auto both = client.evaluate({}, {got, expected}).values;
  require_elements(both[0].values<double>(), both[1].values<double>(), 1e-10, what);
}

Array weights(std::int64_t length) { return RandomState(7).uniform(1, 2, {length}); }
Array times(const Array& matrix, const Array& vector) { return (matrix * vector).sum(1); }

void require_orthonormal_columns(const Client& client, const Array& basis) {
  const auto w = weights(basis.shape()[1]);
  require_vectors(client, times(basis.T(), times(basis, w)), w, "a weight after a factor and its transpose");
}

std::complex<double> fourier_coefficient(std::span<const double> signal, std::int64_t frequency) {
  const auto length = std::ssize(signal);
  std::complex<double> sum;
  for (std::int64_t i = 0; i < length; ++i) {
    const auto turns = static_cast<double>(i * frequency % length) / static_cast<double>(length);
    sum += signal[i] * std::polar(1.0, -2 * std::numbers::pi * turns);
  }
  return sum;
}

}  // namespace

void verify_svd(const Client& client, const Array& a, const linalg::Svd& factors) {
  const auto& [u, s, vh] = factors;
  require_input(client, a);
  const auto w = weights(a.shape()[1]);
  require_vectors(client, times(u, s * times(vh, w)), times(a, w), "a weighted row sum");
  require_orthonormal_columns(client, u);
  require_orthonormal_columns(client, vh.T());
  const auto values = client.compute(s).to_vector<double>();
  if (!std::ranges::is_sorted(values, std::greater()) || values.back() < 0)
    fail(Errc::task_failed, "wrong result: the singular values do not descend towards zero");
}

void verify_column_spectra(const Client& client, const Array& a, const Array& result) {
  require_input(client, a);
  const auto length = a.shape()[0];
  require_vectors(client, square(abs(result)).sum(0), square(a).sum(0) * length, "a column's energy");

  const Slice some{.step = ceil_div(a.shape()[1], checked_along_an_axis)};
  const auto spectra = result.T()[some];
  const auto columns = client.evaluate({}, {a.T()[some], real(spectra), imag(spectra)}).values;
  const auto step = ceil_div(length, checked_along_an_axis);
  const auto tolerance = 1e-11 * static_cast<double>(length);
  for (std::int64_t column = 0; column < spectra.shape()[0]; ++column) {
    const auto first = column * length;
    for (auto frequency = column % step; frequency < length; frequency += step) {
      const auto expected = fourier_coefficient(columns[0].values<double>().subspan(first, length), frequency);
      require_close(columns[1].values<double>()[first + frequency], expected.real(), tolerance, "a real part");
      require_close(columns[2].values<double>()[first + frequency], expected.imag(), tolerance, "an imaginary part");
    }
  }
}

void verify_masked(const Client& client, const Array& x, const Array& y, double threshold, const Array& result) {
  require_input(client, x);
  require_input(client, y);
  const auto all = client.evaluate({}, {x, y, result}).values;
  const auto values = all[0].values<double>();
  std::vector<double> expected;
  for (auto value = values.begin(); const auto condition : all[1].values<double>()) {
    if (condition > threshold) expected.push_back(*value);
    ++value;
  }
  require_elements(all[2].values<double>(), expected, 0, "an element");
}

void verify_gathered(const Client& client, const Array& x, const Array& indexes, const Array& result) {
  require_input(client, x);
  const auto all = client.evaluate({}, {x, indexes, result}).values;
  const auto values = all[0].values<double>();
  std::vector<double> expected;
  for (const auto index : all[1].values<std::int64_t>()) expected.push_back(values[index]);
  require_elements(all[2].values<double>(), expected, 0, "an element");
}

}  // namespace shoal::cli
