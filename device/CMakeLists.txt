shoal_folder(device RECURSE USES core
  # The static runtime loads the driver on first use, so the library also runs where there is none.
  LIBRARIES CUDA::cudart_static CUDA::nvtx3 sleef::sleef)
target_compile_options(shoal_device PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd;-fno-math-errno;-fno-trapping-math>")
# cpu/vector_maths.cpp calls into these only on a CPU that has the instructions.
set_source_files_properties(cpu/maths/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
set_source_files_properties(cpu/maths/avx512.cpp PROPERTIES COMPILE_OPTIONS -mavx512f)
foreach(file ../core/ir/draw.hpp ../core/ir/number_types.hpp ../core/ir/scalar_math.hpp ../core/ir/complex_math.hpp
             box_muller.hpp variates.hpp cuda/draw_pairs.cuh
             cuda/draw_prelude.cuh cuda/erfc.cuh cuda/kernel_prelude.cuh cuda/philox.cuh cuda/lines/line_parts.cuh
             cuda/lines/drawn_run.cuh cuda/tiles/drawn_view.cuh cuda/tiles/map_block.cuh cuda/tiles/square_block.cuh
             cuda/tiles/tile_kernel.cuh cuda/tiles/tile_values.cuh cuda/tiles/tile_walk.cuh)
  shoal_embed(shoal_device ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endforeach()
