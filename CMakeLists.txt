cmake_minimum_required(VERSION 3.24)

file(STRINGS Cargo.toml mvr_data_version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" mvr_data_version "${mvr_data_version}")
project(MVRData VERSION ${mvr_data_version} LANGUAGES C CXX)

option(MVR_DATA_BUILD_PYTHON "Also leave the Python package in the build folder's python/" OFF)
option(MVR_DATA_SANITIZE "Build the C++ tests with AddressSanitizer and UBSan" OFF)

include(GNUInstallDirs)
include(cmake/MVRDataArrow.cmake)
include(cmake/BuildRust.cmake)

add_library(mvr_data_c INTERFACE)
add_library(MVRData::c ALIAS mvr_data_c)
set_target_properties(mvr_data_c PROPERTIES EXPORT_NAME c)
add_dependencies(mvr_data_c mvr_data_rust)
target_include_directories(mvr_data_c INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(mvr_data_c INTERFACE MVRData::library)

add_library(mvr_data INTERFACE)
add_library(MVRData::mvr_data ALIAS mvr_data)
target_compile_features(mvr_data INTERFACE cxx_std_20)
target_link_libraries(mvr_data INTERFACE mvr_data_c MVRData::arrow)

include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
