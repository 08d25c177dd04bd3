add_subdirectory(library)

add_executable(shoal_soak soak.cpp)
shoal_compile_options(shoal_soak)
target_compile_options(shoal_soak PRIVATE -O0)
target_link_libraries(shoal_soak PRIVATE shoal::shoal)
add_dependencies(shoal_soak shoal_cli)
