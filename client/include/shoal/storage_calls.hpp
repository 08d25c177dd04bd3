#pragma once

#include <shoal/array.hpp>
#include <shoal/async.hpp>
#include <shoal/storage_options.hpp>

namespace shoal {
class Client;
}

namespace shoal::detail {

/// The calls of a `Client` for Zarr, HDF5, NetCDF and .npz. Opening reads only metadata, and gives a lazy array. The
/// workers read and write their own chunks, so they must see a file at the same path. If a source changes before they
/// have read it, that is Errc::data_lost.
class StorageCalls {
 public:
  /// A Zarr array of format 2 or 3, in a folder or at an s3:// or https:// URL.
  Array open_zarr(const Paths& locations, const OpenOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_open_zarr(const Paths& locations, const OpenOptions& options = {}, Token&& token = {}) const {
    return initiate<Array>(&begin_open_zarr, std::forward<Token>(token), storage_caller(), locations, options);
  }
  template <TokenBeside<OpenOptions> Token>
  auto async_open_zarr(const Paths& locations, Token&& token) const {
    return async_open_zarr(locations, {}, std::forward<Token>(token));
  }

  /// Writes a Zarr array to a folder or an s3:// URL. On disk, the new array takes an old one's place only when it is
  /// complete.
  void to_zarr(const Array& array, const std::filesystem::path& location, const ZarrOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_to_zarr(const Array& array, const std::filesystem::path& location, const ZarrOptions& options = {},
                     Token&& token = {}) const {
    return initiate<>(&begin_to_zarr, std::forward<Token>(token), storage_caller(), array, location, options);
  }
  template <TokenBeside<ZarrOptions> Token>
  auto async_to_zarr(const Array& array, const std::filesystem::path& location, Token&& token) const {
    return async_to_zarr(array, location, {}, std::forward<Token>(token));
  }

  /// A dataset of an HDF5 file, by its path in the file.
  Array open_hdf5(const Paths& paths, const std::string& name, const OpenOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_open_hdf5(const Paths& paths, const std::string& name, const OpenOptions& options = {},
                       Token&& token = {}) const {
    return initiate<Array>(&begin_open, std::forward<Token>(token), storage_caller(), &StorageCalls::open_hdf5, paths,
                           name, options);
  }
  template <TokenBeside<OpenOptions> Token>
  auto async_open_hdf5(const Paths& paths, const std::string& name, Token&& token) const {
    return async_open_hdf5(paths, name, {}, std::forward<Token>(token));
  }

  /// A variable of a NetCDF file, 4 or classic. In a group, its name is "group/variable".
  Array open_netcdf(const Paths& paths, const std::string& name, const OpenOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_open_netcdf(const Paths& paths, const std::string& name, const OpenOptions& options = {},
                         Token&& token = {}) const {
    return initiate<Array>(&begin_open, std::forward<Token>(token), storage_caller(), &StorageCalls::open_netcdf, paths,
                           name, options);
  }
  template <TokenBeside<OpenOptions> Token>
  auto async_open_netcdf(const Paths& paths, const std::string& name, Token&& token) const {
    return async_open_netcdf(paths, name, {}, std::forward<Token>(token));
  }

  /// A member of a .npz file, by the name that NumPy gives it.
  Array open_npz(const Paths& paths, const std::string& name, const OpenOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_open_npz(const Paths& paths, const std::string& name, const OpenOptions& options = {},
                      Token&& token = {}) const {
    return initiate<Array>(&begin_open, std::forward<Token>(token), storage_caller(), &StorageCalls::open_npz, paths,
                           name, options);
  }
  template <TokenBeside<OpenOptions> Token>
  auto async_open_npz(const Paths& paths, const std::string& name, Token&& token) const {
    return async_open_npz(paths, name, {}, std::forward<Token>(token));
  }

 private:
  using Caller = std::shared_ptr<const Client>;
  using OpenByName = Array (StorageCalls::*)(const Paths&, const std::string&, const OpenOptions&) const;
  Caller storage_caller() const;

  static void begin_open_zarr(const Handler<Array>& handler, const Caller& client, const Paths& locations,
                              const OpenOptions& options);
  static void begin_to_zarr(const Handler<>& handler, const Caller& client, const Array& array,
                            const std::filesystem::path& location, const ZarrOptions& options);
  static void begin_open(const Handler<Array>& handler, const Caller& client, OpenByName open, const Paths& paths,
                         const std::string& name, const OpenOptions& options);
};

}  // namespace shoal::detail
