shoal_folder(storage RECURSE USES routines/base LIBRARIES nlohmann_json::nlohmann_json)

# The libraries of the formats and of object stores load on first use, so the build needs only their headers.
foreach(header blosc.h crc32c/crc32c.h curl/curl.h hdf5.h libdeflate.h netcdf.h zip.h zstd.h)
  find_path(SHOAL_DIR_OF_${header} ${header})
  if(NOT SHOAL_DIR_OF_${header})
    message(FATAL_ERROR "${header} was not found. shoal needs the headers of Blosc, crc32c, curl, HDF5 2, libdeflate, "
                        "libzip, NetCDF and zstd. Install them on the compiler's path, or build under ./dev exec.")
  endif()
endforeach()
