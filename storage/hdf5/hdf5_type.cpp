#include "storage/hdf5/hdf5_type.hpp"

#include "core/ir/dtype_table.hpp"

#include <algorithm>

namespace shoal {
namespace {

Hdf5Type supported(DType dtype, bool big_endian) { return {dtype, std::string(to_string(dtype)), big_endian}; }

Hdf5Type integer(hid_t type, bool is_signed) {
  const auto size = SHOAL_HDF5(H5Tget_size, type);
  const auto kind = is_signed ? DTypeKind::signed_integer : DTypeKind::unsigned_integer;
  for (const auto& row : dtype_table) {
    if (row.kind != kind || itemsize(row.dtype) != size) continue;
    auto described = supported(row.dtype, SHOAL_HDF5(H5Tget_order, type) == H5T_ORDER_BE);
    described.is_padded = SHOAL_HDF5(H5Tget_precision, type) != 8 * size;
    return described;
  }
  return {.name = "integer of " + std::to_string(8 * size) + " bits"};
}

Hdf5Type floating(hid_t type) {
  constexpr std::array known{std::pair{DType::float32, "H5T_IEEE_F32"}, std::pair{DType::float64, "H5T_IEEE_F64"},
                             std::pair{DType::float16, "H5T_IEEE_F16"},
                             std::pair{DType::bfloat16, "H5T_FLOAT_BFLOAT16"}};
  const bool big_endian = SHOAL_HDF5(H5Tget_order, type) == H5T_ORDER_BE;
  for (const auto& [dtype, name] : known) {
    if (SHOAL_HDF5(H5Tequal, type, hdf5_type_named(std::string(name) + (big_endian ? "BE" : "LE"))) > 0)
      return supported(dtype, big_endian);
  }
  return {.name = "float of " + std::to_string(SHOAL_HDF5(H5Tget_precision, type)) + " bits"};
}

// Of a compound or an enum.
bool has_two_members(hid_t type, const char* first, const char* second) {
  const auto index_of = SHOAL_HDF5_FUNCTION(H5Tget_member_index);
  return SHOAL_HDF5(H5Tget_nmembers, type) == 2 && index_of(type, first) >= 0 && index_of(type, second) >= 0;
}

Hdf5Type enumeration(hid_t type) {
  const Hdf5Id base(SHOAL_HDF5(H5Tget_super, type));
  auto described = integer(base.get(), SHOAL_HDF5(H5Tget_sign, base.get()) == H5T_SGN_2);
  if (described.is_padded) return {.name = "enum"};
  if (SHOAL_HDF5(H5Tget_size, type) != 1 || !has_two_members(type, "FALSE", "TRUE")) return described;
  std::array<char, 2> values{};
  SHOAL_HDF5(H5Tenum_valueof, type, "FALSE", &values[0]);
  SHOAL_HDF5(H5Tenum_valueof, type, "TRUE", &values[1]);
  return values == std::array<char, 2>{0, 1} ? supported(DType::boolean, false) : described;
}

Hdf5Type complex_of(hid_t part, const char* otherwise) {
  if (SHOAL_HDF5(H5Tget_class, part) != H5T_FLOAT) return {.name = otherwise};
  const auto real = floating(part);
  if (real.dtype == DType::float32) return supported(DType::complex64, real.big_endian);
  if (real.dtype == DType::float64) return supported(DType::complex128, real.big_endian);
  return {.name = otherwise};
}

// Before HDF5 2, a complex number was a pair of floats, whose names differ between programs.
Hdf5Type compound(hid_t type) {
  for (const auto& [real_name, imaginary_name] : {std::pair{"r", "i"}, {"re", "im"}, {"real", "imag"}}) {
    if (!has_two_members(type, real_name, imaginary_name)) continue;
    const auto real = SHOAL_HDF5(H5Tget_member_index, type, real_name);
    const Hdf5Id part(SHOAL_HDF5(H5Tget_member_type, type, real));
    const Hdf5Id other(SHOAL_HDF5(H5Tget_member_type, type, 1 - real));
    const auto size = SHOAL_HDF5(H5Tget_size, part.get());
    if (SHOAL_HDF5(H5Tequal, part.get(), other.get()) > 0 && SHOAL_HDF5(H5Tget_size, type) == 2 * size &&
        SHOAL_HDF5(H5Tget_member_offset, type, real) == 0 && SHOAL_HDF5(H5Tget_member_offset, type, 1 - real) == size)
      return complex_of(part.get(), "compound");
  }
  return {.name = "compound"};
}

}  // namespace

Hdf5Type describe_hdf5_type(hid_t type) {
  switch (SHOAL_HDF5(H5Tget_class, type)) {
    case H5T_INTEGER:
      return integer(type, SHOAL_HDF5(H5Tget_sign, type) == H5T_SGN_2);
    case H5T_BITFIELD:
      return integer(type, false);
    case H5T_FLOAT:
      return floating(type);
    case H5T_ENUM:
      return enumeration(type);
    case H5T_COMPOUND:
      return compound(type);
    case H5T_COMPLEX:
      return complex_of(Hdf5Id(SHOAL_HDF5(H5Tget_super, type)).get(), "complex");
    case H5T_STRING:
      return {.name = "string"};
    case H5T_REFERENCE:
      return {.name = "reference"};
    case H5T_VLEN:
      return {.name = "variable-length"};
    case H5T_ARRAY:
      return {.name = "array"};
    default:
      return {.name = "opaque"};
  }
}

}  // namespace shoal
