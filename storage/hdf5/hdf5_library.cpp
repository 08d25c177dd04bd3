#include "storage/hdf5/hdf5_library.hpp"

#include "core/base/fail.hpp"
#include "core/os/fork.hpp"

#include <array>
#include <cstdio>

namespace shoal {
namespace {

std::mutex library_mutex;

[[gnu::constructor]] void guard_forks() { hold_across_forks<library_mutex>(); }

}  // namespace

const SharedLibrary& hdf5_library() {
  static const auto library = [] {
    SharedLibrary loaded("libhdf5.so.320");
    if (loaded.find<decltype(H5open)>("H5open")() < 0) fail(Errc::unavailable, "libhdf5 cannot start");
    return loaded;
  }();
  return library;
}

Hdf5Lock::Hdf5Lock() : guard_(library_mutex) {
  SHOAL_HDF5_FUNCTION(H5Eget_auto2)(H5E_DEFAULT, &printer_, &printer_data_);
  SHOAL_HDF5_FUNCTION(H5Eset_auto2)(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Lock::~Hdf5Lock() {
  SHOAL_HDF5_FUNCTION(H5Eclear2)(H5E_DEFAULT);
  SHOAL_HDF5_FUNCTION(H5Eset_auto2)(H5E_DEFAULT, printer_, printer_data_);
}

hid_t hdf5_type_named(const std::string& name) { return *hdf5_library().find<hid_t>((name + "_g").c_str()); }

void fail_with_hdf5_cause() {
  using Text = std::array<char, 400>;
  Text innermost{};
  const auto keep = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr)
      std::snprintf(static_cast<Text*>(text)->data(), sizeof(Text), "%s", error->desc);
    return 0;
  };
  SHOAL_HDF5_FUNCTION(H5Ewalk2)(H5E_DEFAULT, H5E_WALK_UPWARD, keep, &innermost);
  const std::string_view cause = innermost.data();
  fail(Errc::io, "libhdf5 says {:?}{}", cause,
       cause.starts_with("unable to lock")
           ? "; close it in the program that writes it, or set HDF5_USE_FILE_LOCKING=FALSE if there is none"
           : "");
}

Hdf5Id::~Hdf5Id() {
  if (id_ >= 0) SHOAL_HDF5_FUNCTION(H5Idec_ref)(id_);
}

}  // namespace shoal
