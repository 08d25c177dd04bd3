foreach(program bare_ucp cluster_model graph_scale)
  add_executable(${program} ${program}.cpp)
  shoal_compile_options(${program})
  target_link_libraries(${program} PRIVATE shoal shoal_client_headers nlohmann_json::nlohmann_json)
  add_dependencies(${program} shoal_cli)
endforeach()
target_sources(cluster_model PRIVATE links.cpp model_check.cpp modelled_programs.cpp planned_call.cpp predict.cpp
  task_times.cpp ${PROJECT_SOURCE_DIR}/cli/bench/scaled_programs.cpp ${PROJECT_SOURCE_DIR}/cli/bench/verify.cpp)
shoal_expose_headers(cluster_model PRIVATE cli)
target_link_libraries(bare_ucp PRIVATE ucx::ucp ucx::ucs)

add_executable(ordinary_programs programs/held_out.cpp programs/main.cpp programs/options.cpp programs/pattern.cpp
  programs/routines.cpp programs/trace_table.cpp programs/tuned.cpp)
shoal_compile_options(ordinary_programs)
target_compile_definitions(ordinary_programs PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(ordinary_programs PRIVATE shoal::shoal nlohmann_json::nlohmann_json)
add_dependencies(ordinary_programs shoal_cli)

add_library(service_functions SHARED services/functions.cu)
shoal_compile_options(service_functions)
target_link_libraries(service_functions PUBLIC shoal::shoal PRIVATE CUDA::cudart_static)
add_executable(service_costs services/main.cpp)
shoal_compile_options(service_costs)
target_link_libraries(service_costs PRIVATE service_functions)
add_dependencies(service_costs shoal_cli)

add_test(NAME "service_costs runs each measure at a small size" COMMAND service_costs --small)
add_test(NAME "graph_scale runs a small graph" COMMAND graph_scale 1000)
add_test(NAME "cluster_model plans every workload" COMMAND cluster_model 12)
set(name "cluster_model counts the first run of a sort")
add_test(NAME ${name} COMMAND cluster_model sort 4)
set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "`sort` . 4 . 2 . ")
add_test(NAME "cluster_model holds itself against a real run" COMMAND cluster_model --check --size 64 2)
find_package(Python3 3.12 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME "the comparison finds that Dask agrees"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py
      generate,resident,transpose_sum,standardise,rechunk,map,submit:100 transfer:400
      --device cpu --workers 1 --peers dask.distributed --seconds 0.01 --strict
      --shoal $<TARGET_FILE:shoal_cli> --output ${CMAKE_CURRENT_BINARY_DIR}/comparison)
  set(name "the comparison refuses a result that differs")
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/benchmarks/agreement_test.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_SOURCE_DIR})

  add_test(NAME "ordinary programs agree with NumPy"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_programs.py
      --programs all --sizes 512 --device cpu --seconds 0.001 --strict
      --shoal $<TARGET_FILE:ordinary_programs> --output ${CMAKE_CURRENT_BINARY_DIR}/comparison)
  add_test(NAME "the library's routines agree with NumPy"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_programs.py
      --programs library --sizes 2048 --device cpu --peers NumPy --seconds 0.001 --strict
      --shoal $<TARGET_FILE:ordinary_programs> --output ${CMAKE_CURRENT_BINARY_DIR}/routines)
  set(name "the comparison of ordinary programs refuses a result that differs")
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/benchmarks/programs_test.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_SOURCE_DIR})
endif()
