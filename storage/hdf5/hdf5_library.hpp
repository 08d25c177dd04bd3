// libhdf5, which loads on first use.
#pragma once

#include "core/os/shared_library.hpp"

#include <hdf5.h>

#include <mutex>
#include <type_traits>
#include <utility>

#if H5_VERS_MAJOR < 2
#error "shoal needs the headers of HDF5 2"
#endif

// These need an Hdf5Lock. The first gives a function of libhdf5. The second calls one, and throws if it fails.
#define SHOAL_HDF5_FUNCTION(function) ::shoal::hdf5_library().find<decltype(function)>(#function)
#define SHOAL_HDF5(function, ...) ::shoal::checked_hdf5(SHOAL_HDF5_FUNCTION(function)(__VA_ARGS__))

namespace shoal {

// Neither libhdf5 nor libnetcdf, which calls it, is safe for threads. No handle of theirs outlives this lock, so a
// forked child inherits none, and nothing that they remember of a file outlives a change of it.
class Hdf5Lock {
 public:
  Hdf5Lock();
  Hdf5Lock(const Hdf5Lock&) = delete;
  Hdf5Lock& operator=(const Hdf5Lock&) = delete;
  ~Hdf5Lock();

 private:
  std::lock_guard<std::mutex> guard_;
  // How the program has libhdf5 print errors. It prints none meanwhile.
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

const SharedLibrary& hdf5_library();

// A type that libhdf5 defines, such as "H5T_NATIVE_DOUBLE".
hid_t hdf5_type_named(const std::string& name);

// Throws Errc::io with the cause of the last call's failure.
[[noreturn]] void fail_with_hdf5_cause();

template <class Result>
Result checked_hdf5(Result result) {
  if constexpr (!std::is_unsigned_v<Result>) {
    if (static_cast<std::int64_t>(result) < 0) fail_with_hdf5_cause();
  }
  return result;
}

// Owns a handle of any kind, or none if it is negative.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id = H5I_INVALID_HID) noexcept : id_(id) {}
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Hdf5Id& operator=(Hdf5Id other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Id();

  hid_t get() const noexcept { return id_; }
  explicit operator bool() const noexcept { return id_ >= 0; }

 private:
  hid_t id_;
};

}  // namespace shoal
