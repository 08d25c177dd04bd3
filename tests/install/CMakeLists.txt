# A user's project, built by the scripts beside this file.
cmake_minimum_required(VERSION 3.25)
project(outside CXX)
if(SHOAL_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(shoal GIT_REPOSITORY ${SHOAL_GIT_URL} GIT_TAG ${SHOAL_GIT_TAG})
  FetchContent_MakeAvailable(shoal)
else()
  find_package(shoal CONFIG REQUIRED)
endif()

add_executable(transpose_add ../../examples/transpose_add.cpp)
target_link_libraries(transpose_add PRIVATE shoal::shoal)

# These need Highway, LAPACK, and MKL or cuFFT.
foreach(example nearest_neighbours principal_components spectral_poisson)
  add_executable(${example} EXCLUDE_FROM_ALL ../../examples/${example}.cpp)
  target_link_libraries(${example} PRIVATE shoal::shoal)
endforeach()

# Without coroutines, which older compilers get wrong.
add_executable(checking_client EXCLUDE_FROM_ALL ../operate/checking_client.cpp)
target_link_libraries(checking_client PRIVATE shoal::shoal)
