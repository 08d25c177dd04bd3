# The makers' own builds of libarrow and libparquet are in pyarrow's folder, with their headers. ./dev installs that.
set(arrow_version 27)
cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST prefixes)
list(PREPEND prefixes ${CMAKE_PREFIX_PATH})
list(TRANSFORM prefixes APPEND /lib/python3.[1-9][0-9]/site-packages/pyarrow)
if(prefixes)
  file(GLOB pyarrow_folders ${prefixes})
endif()
find_path(SHOAL_PYARROW_DIR libparquet.so.${arrow_version}00 PATHS ${pyarrow_folders} NO_DEFAULT_PATH)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shoal_arrow_plugin MODULE ${sources})
shoal_compile_options(shoal_arrow_plugin)
# This check knows a type by the address of its name, and Arrow's libraries keep private copies of some.
target_compile_options(shoal_arrow_plugin PRIVATE -fno-sanitize=vptr)
shoal_expose_headers(shoal_arrow_plugin PRIVATE)
target_link_libraries(shoal_arrow_plugin PRIVATE shoal shoal_storage_headers)
target_link_options(shoal_arrow_plugin PRIVATE LINKER:--no-undefined)
add_dependencies(shoal_cli shoal_arrow_plugin)
install(TARGETS shoal_arrow_plugin DESTINATION lib)
if(SKBUILD)
  install(TARGETS shoal_arrow_plugin DESTINATION lib COMPONENT wheel)
endif()

if(SHOAL_PYARROW_DIR)
  target_include_directories(shoal_arrow_plugin SYSTEM PRIVATE ${SHOAL_PYARROW_DIR}/include)
  target_link_libraries(shoal_arrow_plugin PRIVATE
    ${SHOAL_PYARROW_DIR}/libparquet.so.${arrow_version}00 ${SHOAL_PYARROW_DIR}/libarrow.so.${arrow_version}00)
else()
  find_package(Parquet ${arrow_version} CONFIG QUIET)
  if(NOT Parquet_FOUND)
    message(FATAL_ERROR "Parquet and CSV need Apache Arrow ${arrow_version}'s C++ libraries. Install them with Parquet "
                        "and CSV enabled, or set SHOAL_PYARROW_DIR to the folder of pyarrow ${arrow_version}.0, or build "
                        "without those formats by -DSHOAL_WITH_ARROW=OFF.")
  endif()
  target_link_libraries(shoal_arrow_plugin PRIVATE Parquet::parquet_shared Arrow::arrow_shared)
endif()
