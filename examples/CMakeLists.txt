# Each checks its own result, and runs as a test.
foreach(example black_scholes column_statistics conjugate_gradients http_service k_means nearest_neighbours
                principal_components spectral_poisson transpose_add)
  add_executable(${example} ${example}.cpp)
  shoal_compile_options(${example})
  target_link_libraries(${example} PRIVATE shoal::shoal)
  add_dependencies(${example} shoal_cli)
  add_test(NAME "example ${example}" COMMAND ${example})
endforeach()
add_subdirectory(heat)
