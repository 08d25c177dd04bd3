# Workers load the library; the program only names its function.
add_library(heat_step SHARED step.cpp step_kernel.cu)
shoal_compile_options(heat_step)
target_link_libraries(heat_step PUBLIC shoal::shoal PRIVATE CUDA::cudart_static)

add_executable(heat heat.cpp)
shoal_compile_options(heat)
target_link_libraries(heat PRIVATE heat_step)
add_dependencies(heat shoal_cli)
add_test(NAME "example heat" COMMAND heat)
