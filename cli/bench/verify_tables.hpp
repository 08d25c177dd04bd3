// Checks of every row of a table against plain C++. A table is given as its columns. Each throws if the result is
// wrong.
#pragma once

#include <shoal/client.hpp>

namespace shoal::cli {

// The inputs have a key and a payload, and the result has the key and both payloads. The keys of an input are distinct,
// and those of the left one are below its number of rows.
void verify_joined(const Client& client, const std::vector<Array>& left, const std::vector<Array>& right,
                   std::int64_t matches, const std::vector<Array>& result);
// The input has a key below `keys`, integers and floats. The result has the key, the integers' greatest and count, and
// the floats' mean.
void verify_grouped(const Client& client, const std::vector<Array>& input, std::int64_t keys,
                    const std::vector<Array>& result);
// The keys are in [0, 1), and those that repeat are multiples of 1 / `steps`.
void verify_shuffled(const Client& client, const Array& input, std::int64_t steps, const Array& result);

}  // namespace shoal::cli
