# 3.28 is what the imported targets of ExecuTorch's wheel need.
cmake_minimum_required(VERSION 3.28)

file(STRINGS "${CMAKE_CURRENT_SOURCE_DIR}/VERSION" ETPROF_VERSION LIMIT_COUNT 1)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)
project(etprof LANGUAGES CXX)

option(ETPROF_JNI "Build libetprof.so, the JNI library" ON)
option(ETPROF_TESTS "Build the C++ tests, which ctest runs" OFF)
option(ETPROF_BENCH "Build the native benchmarks" OFF)
option(ETPROF_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
set(ETPROF_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")

include(cmake/options.cmake)
include(cmake/executorch.cmake)

add_subdirectory(cpp)
if(ETPROF_JNI AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/jni/CMakeLists.txt")
  add_subdirectory(jni)
endif()
