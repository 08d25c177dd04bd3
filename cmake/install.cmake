# The installation, and the package that find_package(shoal) reads.

include(CMakePackageConfigHelpers)

install(TARGETS shoal shoal_before_ucx EXPORT shoal LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS shoal_cli RUNTIME DESTINATION bin)
install(EXPORT shoal NAMESPACE shoal:: FILE shoal-targets.cmake DESTINATION lib/cmake/shoal)

get_target_property(boost_include_dirs Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
list(GET boost_include_dirs 0 boost_dir)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE libstdcxx OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH "${libstdcxx}" libstdcxx)
# The only file that names this machine's paths. A relocatable archive leaves it out.
file(CONFIGURE OUTPUT shoal-built-with.cmake @ONLY CONTENT [[
set(SHOAL_BUILT_WITH_BOOST_DIR "@boost_dir@")
set(SHOAL_BUILT_WITH_LIBSTDCXX "@libstdcxx@")
]])
configure_file(cmake/shoal-config.cmake.in shoal-config.cmake @ONLY)
write_basic_package_version_file(shoal-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/shoal-config.cmake ${PROJECT_BINARY_DIR}/shoal-config-version.cmake
        ${PROJECT_BINARY_DIR}/shoal-built-with.cmake DESTINATION lib/cmake/shoal)
