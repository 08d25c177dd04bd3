shoal_folder(task
  SOURCES block.cpp loaded_object.cpp plugins.cpp registry.cpp this_worker.cpp value.cpp
  USES core
  LIBRARIES ${CMAKE_DL_LIBS})
