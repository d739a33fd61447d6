cmake_minimum_required(VERSION 3.24)
project(CountVectors LANGUAGES CXX)

find_package(MVRData REQUIRED)

add_executable(count_vectors count_vectors.cpp)
target_link_libraries(count_vectors PRIVATE MVRData::mvr_data)
