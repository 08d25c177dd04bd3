# The checks are static_asserts, so a misuse that starts to compile fails the build.
add_executable(shoal_misuse misuse.cpp)
shoal_compile_options(shoal_misuse)
target_link_libraries(shoal_misuse PRIVATE shoal::shoal)
add_test(NAME "misuses of the API do not compile" COMMAND shoal_misuse)

# These are explained by a static_assert, which no concept can see, so the compiler runs on each.
add_library(shoal_function_misuse OBJECT function_misuse.cpp)
shoal_compile_options(shoal_function_misuse)
target_link_libraries(shoal_function_misuse PRIVATE shoal::shoal)
set(number 0)
foreach(explanation "shoal cannot send this type" "shoal_fields must return" "take them by value or by const reference"
        "an argument does not have the type" "an argument does not have the type" "map_blocks needs one argument")
  math(EXPR number "${number} + 1")
  set(name "misuse ${number} of a function is explained: ${explanation}")
  add_test(NAME ${name} COMMAND_EXPAND_LISTS COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DMISUSE=${number}
    "-I$<JOIN:$<TARGET_PROPERTY:shoal,INTERFACE_INCLUDE_DIRECTORIES>,;-I>" ${CMAKE_CURRENT_SOURCE_DIR}/function_misuse.cpp)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: static assertion failed[^\n]*${explanation}")
endforeach()

add_library(shoal_task_misuse OBJECT task_misuse.cpp)
shoal_compile_options(shoal_task_misuse)
target_link_libraries(shoal_task_misuse PRIVATE shoal::shoal)
add_test(NAME "misuses of futures are explained" COMMAND_EXPAND_LISTS COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/task_misuse.sh
  ${CMAKE_CXX_COMPILER} "-I$<JOIN:$<TARGET_PROPERTY:shoal,INTERFACE_INCLUDE_DIRECTORIES>,;-I>")
