// Checks of the benchmarks' results against `a`, a square array of normal(10, 1). Each throws if the result is wrong.
#pragma once

#include <shoal/client.hpp>

namespace shoal::cli {

void require_close(double got, double expected, double tolerance, const char* what);
// An input of zeros, say, would pass every other check.
void require_mean_ten(double total, double count);

// Element by element.
void verify_transpose_add(const HostArray& a, const HostArray& result);
// The same up to 1 GB. A larger result stays on the cluster, and its weighted row sums are checked instead.
void verify_transpose_add(const Client& client, const Array& a, const Array& result);

// At most 32 rows, against `formula` of the elements of a, a.T and b.
void verify_with_transpose(const Client& client, const Array& a, const Array& b,
                           double (*formula)(double, double, double), const Array& result);

void verify_sum(const Client& client, const Array& a, double total);
void verify_every_third_row(const Client& client, const Array& a, const Array& result);
void verify_column_sum(const Client& client, const Array& x, const Array& y, const Array& result);
// These two check at most 32 columns, against plain C++.
void verify_call_prices(const Client& client, const std::vector<Array>& terms, const Array& result);
void verify_standardised(const Client& client, const Array& a, const Array& result);
// By weighted row sums, which need no matrix product.
void verify_product(const Client& client, const Array& a, const Array& b, const Array& result);
// Element by element up to 1 GB, and else by weighted row sums.
void verify_copy(const Client& client, const Array& a, const Array& result);
// That the result is a copy of `a` in bands of columns.
void verify_rechunked(const Client& client, const Array& a, const Array& result);
// To the bit against plain C++, on a band of rows and a band of columns through the middle. Together they cross every
// cut between chunks.
void verify_jacobi(const Client& client, const Array& a, int steps, const Array& result);
// The inputs are a, p and r. At most 32 elements of a times p, and then all the rest, against plain C++.
void verify_cg_step(const Client& client, const std::vector<Array>& inputs, const Array& result);
// For points that belong to each centre in turn, against strided sums, which need no distances and no matrix product.
void verify_centres(const Client& client, const Array& points, const Array& result);

}  // namespace shoal::cli
