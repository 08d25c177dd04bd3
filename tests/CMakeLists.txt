find_package(Catch2 3 CONFIG REQUIRED)
include(Catch)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(shoal_tests ${sources} ../benchmarks/programs/pattern.cpp ../benchmarks/programs/tuned.cpp)
target_include_directories(shoal_tests PRIVATE ../benchmarks)
shoal_compile_options(shoal_tests)
shoal_expose_headers(shoal_tests PRIVATE)
# Tests spend their time in the library, and their authors' in the compiler.
target_compile_options(shoal_tests PRIVATE -O0)
target_link_libraries(shoal_tests PRIVATE shoal shoal_client_headers shoal_worker_headers Catch2::Catch2WithMain
  nlohmann_json::nlohmann_json CUDA::toolkit dlpack::dlpack)
add_dependencies(shoal_tests shoal_cli)

add_library(shoal_described_nvml MODULE cluster/described_nvml.cpp)
shoal_compile_options(shoal_described_nvml)
add_dependencies(shoal_tests shoal_described_nvml)

# Tags become labels, so `ctest -L gpu` selects and `ctest -LE gpu` excludes.
set(discovery ADD_TAGS_AS_LABELS DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 180 SKIP_RETURN_CODE 4 LABELS catch)
catch_discover_tests(shoal_tests TEST_SPEC ~[whole-gpu] ${discovery})
catch_discover_tests(shoal_tests TEST_SPEC [whole-gpu] ${discovery} RUN_SERIAL ON)

add_test(NAME "an outside project follows the manual to its first kernel"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/first_kernel.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
          ${CMAKE_CXX_COMPILER} ${CMAKE_CUDA_COMPILER})
add_test(NAME "an outside project finds the installed package"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/find_package.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})

add_subdirectory(client/futures)
add_subdirectory(array/cxx23)
add_subdirectory(client/programs)
add_subdirectory(misuse)
add_subdirectory(operate)
add_subdirectory(simulation)
add_subdirectory(differential)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(manual)
add_subdirectory(functions/library)
if(SHOAL_BUILD_PYTHON)
  add_subdirectory(python)
endif()
