#include "core/base/byte_size.hpp"
#include "core/ir/dims.hpp"
#include "core/ir/dtype_table.hpp"
#include "tests/support/errors.hpp"

#include <array>

namespace shoal {

TEST_CASE("dtypes promote as in NumPy") {
  // numpy.result_type for each pair, in the order of DType, as NumPy's type characters.
  // NumPy has no bfloat16, which is E here.
  const std::string names = "?bhilBHILfdeEFD";
  const std::array<std::string, dtype_count> table{
      "?bhilBHILfdeEFD", "bbhilhildfdeEFD", "hhhilhildfdffFD", "iiiiliildddddDD", "lllllllldddddDD",
      "BhhilBHILfdeEFD", "HiiilHHILfdffFD", "IllllIIILddddDD", "LddddLLLLddddDD", "fffddffddfdffFD",
      "dddddddddddddDD", "eefddefddfdefFD", "EEfddEfddfdfEFD", "FFFDDFFDDFDFFFD", "DDDDDDDDDDDDDDD"};
  for (int a = 0; a < dtype_count; ++a) {
    std::string row;
    for (int b = 0; b < dtype_count; ++b) row += names[static_cast<int>(result_type(DType{a}, DType{b}))];
    CHECK(row == table[a]);
  }
}

TEST_CASE("C++ types map to the dtype of their size and sign") {
  CHECK(dtype_of<long long> == DType::int64);
  CHECK(dtype_of<const bool> == DType::boolean);
  for (int i = 0; i < dtype_count; ++i) {
    visit_dtype(DType{i}, [i]<class T>(T) {
      CHECK(dtype_for<T> == DType{i});
      if constexpr (math::is_built_in<T>) CHECK(dtype_of<T> == DType{i});
      CHECK(itemsize(DType{i}) == sizeof(T));
    });
  }
}

TEST_CASE("impossible shapes are refused") {
  CHECK_FAILS(invalid_argument, "negative", checked_dims({3, -1}));
  CHECK_FAILS(invalid_argument, "2^59", checked_dims({1LL << 40, 0, 1LL << 40}));
  CHECK_FAILS(invalid_argument, "at most 32 axes", checked_dims(Dims(33, 1)));
  CHECK_FAILS(invalid_argument, "does not fit", Shape{~0ULL});
  CHECK_FAILS(invalid_argument, "(3,) has no axis 1", Shape{3}[1]);
}

TEST_CASE("sizes are read as people write them") {
  CHECK(parse_bytes("8GB") == 8'000'000'000);
  CHECK(parse_bytes(" 512 MiB ") == 512 << 20);
  CHECK(parse_bytes("1.5g") == 1'500'000'000);
  CHECK(parse_bytes("1e9") == 1'000'000'000);
  CHECK(parse_bytes("100B") == 100);
  for (const auto* bad : {"", "GB", "-1GB", "8 gigs", "1,5GB", "nan", "1e30", "4iB", "0"}) {
    CHECK_FAILS(invalid_argument, "is not a size", parse_bytes(bad));
  }
  CHECK(format_bytes(12'800'000'000) == "12.8 GB");
}

}  // namespace shoal
