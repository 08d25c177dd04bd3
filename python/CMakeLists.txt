find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# Workers load this library of functions, which loads Python.
add_library(shoal_python SHARED plugin/interpreter.cpp plugin/python_functions.cpp)
shoal_compile_options(shoal_python)
shoal_expose_headers(shoal_python PUBLIC)
target_include_directories(shoal_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(shoal_python PRIVATE shoal shoal_functions_headers)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
shoal_compile_options(_native)
target_compile_definitions(_native PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(_native PRIVATE shoal shoal_python shoal_client_headers dlpack::dlpack)
add_dependencies(_native shoal_cli)

# The package in the build tree is the module beside links to the sources, with the metadata that xarray looks for.
set(package ${CMAKE_CURRENT_BINARY_DIR}/shoal)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../../lib")
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/shoal shoal/*)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/shoal/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
# Under the name shoal, pip would take this for an installation, and skip a real one.
file(CONFIGURE OUTPUT shoal_build_tree.dist-info/METADATA
  CONTENT "Metadata-Version: 2.1\nName: shoal-build-tree\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT shoal_build_tree.dist-info/entry_points.txt
  CONTENT "[xarray.chunkmanagers]\nshoal = shoal._xarray:ShoalManager\n")

if(SKBUILD)
  # pip builds in a temporary clone. With paths relative to that clone, ccache finds the objects of other checkouts.
  set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "env CCACHE_BASEDIR='${PROJECT_SOURCE_DIR}'")

  # In a wheel, the package's folder is laid out like an installation. A wheel cannot hold links.
  install(TARGETS _native DESTINATION . COMPONENT wheel)
  install(TARGETS shoal_cli DESTINATION bin COMPONENT wheel)
  install(TARGETS shoal_python shoal_before_ucx DESTINATION lib COMPONENT wheel)
  install(PROGRAMS $<TARGET_FILE:shoal> DESTINATION lib RENAME $<TARGET_SONAME_FILE_NAME:shoal> COMPONENT wheel)
  install(FILES ${nanobind_ROOT}/../../nanobind-${nanobind_VERSION}.dist-info/licenses/LICENSE
    DESTINATION share/shoal/licences/nanobind COMPONENT wheel)

  # The interpreter that builds the wheel may not be that of the environment whose libraries go into it.
  # An isolated build's PYTHONPATH would hide that environment's pyarrow.
  file(REAL_PATH ${ucx_DIR}/../../.. environment)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${environment}/bin/python]] -BEs
    [[${PROJECT_SOURCE_DIR}/tools/bundle_wheel.py]] \"\${CMAKE_INSTALL_PREFIX}\")" COMPONENT wheel)
endif()
