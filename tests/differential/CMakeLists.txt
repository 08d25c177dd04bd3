# Random expressions, computed by shoal and by NumPy. differential.py says how to run more of them, or one again.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS cpp/*.cpp)
add_executable(differential_driver ${sources})
shoal_compile_options(differential_driver)
target_compile_options(differential_driver PRIVATE -O0)
target_link_libraries(differential_driver PRIVATE shoal::shoal nlohmann_json::nlohmann_json)
add_dependencies(differential_driver shoal_cli)

function(add_differential_test name labels)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/differential.py
    --driver $<TARGET_FILE:differential_driver> ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 300 SKIP_RETURN_CODE 4)
endfunction()

add_differential_test("random expressions match NumPy on CPU workers" differential --device cpu --cases 400)
add_differential_test("random expressions match NumPy on a GPU" "differential;gpu" --device cuda --cases 200 --jobs 4)
