// Checks of the numerical library's results, for inputs of normal(10, 1). Each throws if the result is wrong.
#pragma once

#include <shoal/client.hpp>
#include <shoal/linalg.hpp>

namespace shoal::cli {

// That the factors give `a` and are orthonormal, by weighted sums that need no matrix product, and that s descends.
void verify_svd(const Client& client, const Array& a, const linalg::Svd& factors);
// Every column by its energy, and at most 32 frequencies of at most 32 columns against plain C++.
void verify_column_spectra(const Client& client, const Array& a, const Array& result);
// These two check element by element. The first expects the x whose y is over the threshold.
void verify_masked(const Client& client, const Array& x, const Array& y, double threshold, const Array& result);
void verify_gathered(const Client& client, const Array& x, const Array& indexes, const Array& result);

}  // namespace shoal::cli
