find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

set(compile Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compile_manual.py
  --compiler ${CMAKE_CXX_COMPILER} --nvcc ${CMAKE_CUDA_COMPILER}
  --include $<TARGET_PROPERTY:shoal,INTERFACE_INCLUDE_DIRECTORIES>
            $<TARGET_PROPERTY:dlpack::dlpack,INTERFACE_INCLUDE_DIRECTORIES>)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_test(NAME "the code in the manual compiles" COMMAND ${compile} --pages ${pages} COMMAND_EXPAND_LISTS)

set(name "a mistake in the manual is reported at its line")
add_test(NAME ${name} COMMAND ${compile} --pages ${CMAKE_CURRENT_SOURCE_DIR}/mistaken.md COMMAND_EXPAND_LISTS)
set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "mistaken.md:5:[0-9]+: error: .*calculate")

set(name "the manual's first kernel builds with the system's CMake")
add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/install/first_kernel.sh /usr/bin/cmake ${PROJECT_BINARY_DIR}
  ${CMAKE_CXX_COMPILER} ${CMAKE_CUDA_COMPILER})
set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 4)
