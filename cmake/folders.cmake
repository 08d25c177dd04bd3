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
set_target_properties(shoal PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE CXX)
target_compile_features(shoal PUBLIC cxx_std_20)
target_link_libraries(shoal PUBLIC $<BUILD_INTERFACE:Boost::headers> Threads::Threads)
# A user's program may bring a CUDA runtime and a Boost of its own, so ours are not exported.
file(CONFIGURE OUTPUT exports.map CONTENT "{ local: *5boost*; };\n")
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

# Lets `target` include the private headers of the current folder as "<folder>/name.hpp". The source root is on no
# include path, so a folder sees only those that it USES.
function(shoal_expose_headers target scope)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/headers)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/headers/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${CMAKE_CURRENT_BINARY_DIR}/headers)
endfunction()

# shoal_folder(<name> SOURCES <file>... [USES <folder>...] [LIBRARIES <target>...])
function(shoal_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LIBRARIES")
  list(TRANSFORM arg_USES PREPEND shoal_)
  list(TRANSFORM arg_USES APPEND _headers)

  add_library(shoal_${name}_headers INTERFACE)
  shoal_expose_headers(shoal_${name}_headers INTERFACE)
  target_link_libraries(shoal_${name}_headers INTERFACE ${arg_USES} fmt::fmt Boost::headers)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(shoal_${name}_headers INTERFACE include)
    target_include_directories(shoal INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    install(DIRECTORY include/ DESTINATION include)
  endif()

  add_library(shoal_${name} OBJECT ${arg_SOURCES})
  shoal_compile_options(shoal_${name})
  target_link_libraries(shoal_${name} PRIVATE shoal_${name}_headers ${arg_LIBRARIES})
  target_link_libraries(shoal PRIVATE shoal_${name})
endfunction()

# Makes a text file includable, as "embedded/<file name>.inc", as a string literal.
function(shoal_embed target file)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"shoal(@text@)shoal\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
