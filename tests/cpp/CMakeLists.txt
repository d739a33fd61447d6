set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wconversion -Werror)
if(MVR_DATA_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB headers RELATIVE "${PROJECT_SOURCE_DIR}/include/mvr_data" "${PROJECT_SOURCE_DIR}/include/mvr_data/*.hpp")
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT "alone/${header}.cpp" CONTENT "#include <mvr_data/${header}>\n")
  list(APPEND each_header_alone "${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp")
endforeach()
add_library(each_header_alone OBJECT ${each_header_alone})
target_link_libraries(each_header_alone PRIVATE MVRData::mvr_data)

foreach(page IN ITEMS README.md docs/cpp.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${page}")
  file(READ "${PROJECT_SOURCE_DIR}/${page}" text)
  string(REGEX MATCH "```cpp\n([^`]+)```" sample "${text}")
  string(APPEND samples "${CMAKE_MATCH_1}")
endforeach()
file(CONFIGURE OUTPUT samples.hpp CONTENT "${samples}" @ONLY)

foreach(name IN ITEMS reading_test samples_test writing_test verdict)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE MVRData::mvr_data)
endforeach()
target_include_directories(samples_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(c_test c_test.c)
target_link_libraries(c_test PRIVATE MVRData::c)

add_test(NAME reading COMMAND reading_test)
add_test(NAME samples COMMAND samples_test)
add_test(NAME writing COMMAND writing_test)
add_test(NAME c COMMAND c_test "${PROJECT_SOURCE_DIR}/tests/frozen/embedded-plain")

add_test(NAME installed_consumer COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/installed_consumer.sh"
  "${CMAKE_COMMAND}" "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}" "${CMAKE_GENERATOR}")
