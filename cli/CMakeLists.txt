add_executable(shoal_cli
  cluster_command.cpp cluster_flags.cpp command_line.cpp inspect_command.cpp launch_command.cpp main.cpp serve.cpp
  signals.cpp status.cpp stop.cpp work.cpp worker_command.cpp
  doctor/doctor_command.cpp doctor/paths.cpp doctor/survey.cpp
  bench/bench_command.cpp bench/floor.cpp bench/measure.cpp bench/pairs.cpp bench/pattern.cpp bench/plot.cpp
  bench/report.cpp bench/routines.cpp bench/scaled_programs.cpp bench/scaling.cpp bench/tables.cpp bench/tasks.cpp
  bench/verify.cpp bench/verify_routines.cpp bench/verify_tables.cpp bench/workloads.cpp)
set_target_properties(shoal_cli PROPERTIES OUTPUT_NAME shoal)
shoal_compile_options(shoal_cli)
shoal_expose_headers(shoal_cli PRIVATE)
target_compile_definitions(shoal_cli PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(shoal_cli PRIVATE shoal shoal_client_headers shoal_worker_headers CLI11::CLI11 dlpack::dlpack
  nlohmann_json::nlohmann_json)

# The stencil workload times the heat example's own function.
set(heat ${PROJECT_SOURCE_DIR}/examples/heat)
target_sources(shoal_cli PRIVATE bench/stencil.cpp ${heat}/step.cpp ${heat}/step_kernel.cu)
target_include_directories(shoal_cli PRIVATE ${heat})
target_link_libraries(shoal_cli PRIVATE CUDA::cudart_static)
