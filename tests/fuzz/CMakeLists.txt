# run.sh builds these with Clang's libFuzzer. Here they are only compiled, so that they cannot fall behind.
add_library(shoal_fuzz_targets OBJECT classic_header.cpp message.cpp npy_header.cpp object_stores.cpp program.cpp zarr_chunk.cpp zarr_metadata.cpp)
shoal_compile_options(shoal_fuzz_targets)
target_compile_options(shoal_fuzz_targets PRIVATE -O0)
shoal_expose_headers(shoal_fuzz_targets PRIVATE tests)
target_link_libraries(shoal_fuzz_targets PRIVATE shoal_worker_headers shoal_storage_headers)
