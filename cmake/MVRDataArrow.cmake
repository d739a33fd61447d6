# Defines MVRData::arrow: the consumer's Arrow C++, or else the one in the pyarrow wheel of the python3 on the PATH.
if(TARGET MVRData::arrow)
  return()
endif()

if(NOT TARGET Arrow::arrow_shared AND NOT TARGET Arrow::arrow_static)
  find_package(Arrow CONFIG QUIET GLOBAL)
endif()

if(TARGET Arrow::arrow_shared OR TARGET Arrow::arrow_static)
  add_library(MVRData::arrow INTERFACE IMPORTED GLOBAL)
  target_link_libraries(MVRData::arrow INTERFACE
    $<IF:$<TARGET_EXISTS:Arrow::arrow_shared>,Arrow::arrow_shared,Arrow::arrow_static>)
  return()
endif()

execute_process(COMMAND python3 -c "import pyarrow; print(pyarrow.__path__[0], end='')"
  OUTPUT_VARIABLE mvr_data_pyarrow ERROR_QUIET)
# The wheel has no CMake config, and only the versioned library.
file(GLOB mvr_data_libarrow "${mvr_data_pyarrow}/libarrow.so.*" "${mvr_data_pyarrow}/libarrow.*.dylib")
if(NOT mvr_data_pyarrow OR NOT mvr_data_libarrow)
  message(FATAL_ERROR "MVR-Data needs Arrow C++: install it, or run `python3 -m pip install pyarrow`")
endif()
list(GET mvr_data_libarrow 0 mvr_data_libarrow)
add_library(MVRData::arrow SHARED IMPORTED GLOBAL)
set_target_properties(MVRData::arrow PROPERTIES
  IMPORTED_LOCATION "${mvr_data_libarrow}" INTERFACE_INCLUDE_DIRECTORIES "${mvr_data_pyarrow}/include")
