# Most pytest files become one ctest entry each. They import the package from the build tree.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter)

function(shoal_add_python_test name)
  add_test(NAME ${name} COMMAND Python::Interpreter -B ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS python TIMEOUT 300 ENVIRONMENT_MODIFICATION
    "PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:$<TARGET_FILE_DIR:shoal_cli>")
endfunction()

function(add_pytest name)
  shoal_add_python_test(python/${name} -m pytest --quiet -p no:cacheprovider ${ARGN})
  # pytest's summary begins with the skips only when no test passed or failed.
  set_tests_properties(python/${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endfunction()

# These share an entry, and so an S3 server, which takes 15 s to start.
file(GLOB bucket_scripts CONFIGURE_DEPENDS object_store*_test.py *_bucket_test.py)
add_pytest(buckets ${bucket_scripts})

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
list(REMOVE_ITEM scripts ${bucket_scripts})
foreach(script ${scripts})
  cmake_path(GET script FILENAME name)
  add_pytest(${name} ${script})
endforeach()

shoal_add_python_test("the Python in the manual runs" ${PROJECT_SOURCE_DIR}/tests/manual/run_python.py
  ${PROJECT_SOURCE_DIR}/docs/csv.md
  ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/python.md ${PROJECT_SOURCE_DIR}/docs/files.md ${PROJECT_SOURCE_DIR}/docs/table-files.md
  ${PROJECT_SOURCE_DIR}/docs/zarr.md ${PROJECT_SOURCE_DIR}/docs/dataframe.md)

function(add_frames_test name labels)
  shoal_add_python_test(${name} ${PROJECT_SOURCE_DIR}/tests/differential/frames/frames.py ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "python;${labels}" SKIP_RETURN_CODE 4)
endfunction()

add_frames_test("random chains of frames match pandas on CPU workers" differential --device cpu --cases 80)
add_frames_test("random chains of frames match pandas on a GPU" "differential;gpu" --device cuda --cases 60)

# Each checks its own result.
foreach(example monthly_anomaly rechunk_to_series)
  shoal_add_python_test("example ${example}" ${PROJECT_SOURCE_DIR}/examples/${example}.py)
endforeach()
shoal_add_python_test("the comparison on Zarr data finds the right results"
  ${PROJECT_SOURCE_DIR}/benchmarks/compare_storage.py --days 70 --compressors blosc --stored-days 10 --task-days 30
  --peers threads --seconds 0)
shoal_add_python_test("the comparison on tables finds the right results"
  ${PROJECT_SOURCE_DIR}/benchmarks/compare_tables.py --rows 5000 --device cpu --workers 2 --seconds 0.001 --strict
  --peers DuckDB "Dask's threads" --output ${CMAKE_CURRENT_BINARY_DIR}/tables)
