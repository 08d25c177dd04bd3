# The checks are static_asserts, so a misuse that starts to compile fails the build.
add_executable(shoal_misuse misuse.cpp)
shoal_compile_options(shoal_misuse)
target_link_libraries(shoal_misuse PRIVATE shoal::shoal)
add_test(NAME "misuses of the API do not compile" COMMAND shoal_misuse)
