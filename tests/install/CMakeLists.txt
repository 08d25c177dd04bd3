# A user's project, built by the scripts beside this file.
cmake_minimum_required(VERSION 3.25)
project(outside CXX)
find_package(shoal CONFIG REQUIRED)

add_executable(transpose_add ../../examples/transpose_add.cpp)
target_link_libraries(transpose_add PRIVATE shoal::shoal)
