# The one shared library, and the functions that add folders and programs to the build.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The library finds the shoal program at ../bin, so the build tree is laid out like an installation.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

add_library(shoal SHARED)
add_library(shoal::shoal ALIAS shoal)
# Raise this whenever a program that was built with the old public headers would break.
set(abi_version 3)
set_target_properties(shoal PROPERTIES VERSION ${abi_version}.${PROJECT_VERSION} SOVERSION ${abi_version} LINKER_LANGUAGE CXX)
target_compile_features(shoal PUBLIC cxx_std_20)
target_link_libraries(shoal PUBLIC $<BUILD_INTERFACE:Boost::headers> Threads::Threads)
# A user's program may bring a CUDA runtime and a Boost of its own, so ours are not exported.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: _ZN5shoal*; local: *5boost*; };\n")
target_link_options(shoal PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined
  LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map)
# Calls within the library go straight to their functions.
target_link_options(shoal PRIVATE LINKER:-Bsymbolic-functions)

# Some linkers do not follow a library's run path to the libraries that it needs.
target_link_options(shoal INTERFACE LINKER:--allow-shlib-undefined)
# Workers tell the builds of a library of user functions apart by this.
target_link_options(shoal INTERFACE $<HOST_LINK:LINKER:--build-id>)
# GCC would otherwise bind the inline variables of a rebuilt library to those of the build that a worker loaded first.
set(is_library $<IN_LIST:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY$<SEMICOLON>MODULE_LIBRARY>)
target_compile_options(shoal INTERFACE "$<$<AND:${is_library},$<COMPILE_LANG_AND_ID:CXX,GNU>>:-fno-gnu-unique>"
  "$<$<AND:${is_library},$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:GNU>>:-Xcompiler=-fno-gnu-unique>")

function(shoal_compile_options target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wno-sign-conversion;-Wnon-virtual-dtor>"
    # GCC reports every moved std::variant.
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>"
    # A contracted multiply-add would make a result depend on what was fused.
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-semantic-interposition>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${SHOAL_WARNINGS_AS_ERRORS})
endfunction()

# Lets `target` include the private headers of a folder, by default the current one, by their path from the source root.
# That root is on no include path, so a folder sees only those that it USES.
function(shoal_expose_headers target scope)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  if(ARGN)
    set(folder ${ARGN})
  endif()
  string(REPLACE / _ name ${folder})
  set(root ${PROJECT_BINARY_DIR}/headers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# shoal_folder(<path> [RECURSE] [USES <path>...] [LIBRARIES <target>...])
#
# Adds every source in the folder to the library, and with RECURSE those in its subfolders. Paths start at the source
# root. For core/base the objects are the target shoal_core_base, and shoal_core_base_headers gives the headers.
function(shoal_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg RECURSE "" "USES;LIBRARIES")
  string(REPLACE / _ target shoal_${folder})
  list(TRANSFORM arg_USES REPLACE / _)
  list(TRANSFORM arg_USES REPLACE "(.+)" "shoal_\\1_headers")

  add_library(${target}_headers INTERFACE)
  shoal_expose_headers(${target}_headers INTERFACE ${folder})
  target_link_libraries(${target}_headers INTERFACE ${arg_USES} fmt::fmt Boost::headers)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target}_headers INTERFACE include)
  endif()

  set(glob GLOB)
  if(arg_RECURSE)
    set(glob GLOB_RECURSE)
  endif()
  file(${glob} sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp ${PROJECT_SOURCE_DIR}/${folder}/*.cu)
  if(NOT sources)
    return()
  endif()
  add_library(${target} OBJECT ${sources})
  shoal_compile_options(${target})
  target_link_libraries(${target} PRIVATE ${target}_headers ${arg_LIBRARIES})
  target_link_libraries(shoal PRIVATE ${target})
endfunction()

# Adds a top folder to the build, and its include/ to the public headers.
function(shoal_add_top_folder folder)
  add_subdirectory(${folder})
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/include)
    target_include_directories(shoal INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
    install(DIRECTORY ${folder}/include/ DESTINATION include)
  endif()
endfunction()

# Makes a text file includable, as "embedded/<file name>.inc", as a string literal.
function(shoal_embed target file)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"shoal(@text@)shoal\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
