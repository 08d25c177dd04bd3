shoal_folder(array
  SOURCES array.cpp axis_list.cpp box_copy.cpp broadcast.cpp creation.cpp elementwise.cpp expression.cpp fusion.cpp
          grid.cpp host_array.cpp index_map.cpp lowering.cpp random.cpp reduction_tree.cpp reductions.cpp
          scalar_value.cpp task_builder.cpp
  USES core)
