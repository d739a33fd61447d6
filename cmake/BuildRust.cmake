# Defines MVRData::library, which Cargo builds in release mode whatever the C++ build type.
find_program(MVR_DATA_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)

# The checkout's own target folder lets Cargo, maturin and CMake share one build of Arrow.
set(mvr_data_target_dir "${PROJECT_SOURCE_DIR}/target")
if(DEFINED ENV{CARGO_TARGET_DIR})
  set(mvr_data_target_dir "$ENV{CARGO_TARGET_DIR}")
endif()
set(MVR_DATA_TARGET_DIR "${mvr_data_target_dir}" CACHE PATH "Where Cargo builds")

set(mvr_data_packages --package mvr-data-c)
if(MVR_DATA_BUILD_PYTHON)
  set(mvr_data_packages --workspace)
endif()
set(mvr_data_library_name "libmvr_data_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(mvr_data_library "${PROJECT_BINARY_DIR}/${mvr_data_library_name}")

add_custom_target(mvr_data_rust ALL
  COMMAND "${MVR_DATA_CARGO}" build --release --locked ${mvr_data_packages} --target-dir "${MVR_DATA_TARGET_DIR}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different
    "${MVR_DATA_TARGET_DIR}/release/${mvr_data_library_name}" "${mvr_data_library}"
  BYPRODUCTS "${mvr_data_library}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" USES_TERMINAL VERBATIM)

add_library(MVRData::library SHARED IMPORTED GLOBAL)
set_target_properties(MVRData::library PROPERTIES IMPORTED_LOCATION "${mvr_data_library}")
add_dependencies(MVRData::library mvr_data_rust)

if(MVR_DATA_BUILD_PYTHON)
  set(mvr_data_python "${PROJECT_BINARY_DIR}/python/mvr_data")
  add_custom_command(TARGET mvr_data_rust POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy_directory "${PROJECT_SOURCE_DIR}/python/mvr_data" "${mvr_data_python}"
    COMMAND "${CMAKE_COMMAND}" -E copy
      "${MVR_DATA_TARGET_DIR}/release/libmvr_data_python${CMAKE_SHARED_LIBRARY_SUFFIX}"
      "${mvr_data_python}/_native.abi3.so"
    VERBATIM)
endif()
