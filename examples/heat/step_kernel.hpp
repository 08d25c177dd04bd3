#pragma once

#include <cstdint>

// `in` is two rows and two columns larger than `out`.
void launch_heat_step(const double* in, double* out, std::int64_t rows, std::int64_t columns, double rate,
                      void* stream);
