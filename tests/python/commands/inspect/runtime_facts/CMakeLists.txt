cmake_minimum_required(VERSION 3.28)
project(runtime_facts LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

# The same kernels and backends as the product links.
include(../../../../../cmake/executorch.cmake)
add_executable(runtime_facts main.cpp)
target_link_libraries(runtime_facts PRIVATE etprof_executorch)
