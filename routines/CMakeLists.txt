shoal_folder(routines/base USES device LIBRARIES CUDA::cudart_static)

# Every other folder is one routine.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${PROJECT_SOURCE_DIR} *)
list(FILTER folders EXCLUDE REGEX "[.]|^routines/base$")
foreach(folder ${folders})
  shoal_folder(${folder} USES routines/base LIBRARIES CUDA::cudart_static)
endforeach()
# A GPU combines rows by sorting their keys, or counts them as it does bins.
target_link_libraries(shoal_routines_by_key PRIVATE shoal_routines_sort_headers shoal_routines_bins_headers)
target_link_libraries(shoal_routines_sort PRIVATE hwy::hwy_contrib)
# MKL, cuFFT and cuSOLVER load on first use, so the build needs only their headers.
foreach(header cublas_v2.h cufftXt.h cusolverDn.h)
  find_path(SHOAL_DIR_OF_${header} ${header} HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(NOT SHOAL_DIR_OF_${header})
    message(FATAL_ERROR "The CUDA toolkit has no ${header}. shoal needs the headers of cuBLAS, cuFFT and cuSOLVER; "
                        "install their development packages.")
  endif()
endforeach()
find_path(SHOAL_MKL_INCLUDE_DIR mkl_dfti.h HINTS ENV MKLROOT PATH_SUFFIXES include mkl)
if(NOT SHOAL_MKL_INCLUDE_DIR)
  message(FATAL_ERROR "shoal needs the headers of Intel's MKL, for Fourier transforms on CPUs. Install them, and set "
                      "MKLROOT or add their prefix to CMAKE_PREFIX_PATH.")
endif()
target_include_directories(shoal_routines_fft SYSTEM PRIVATE ${SHOAL_MKL_INCLUDE_DIR})

shoal_folder(routines USES ${folders} storage)
