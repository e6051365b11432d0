find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED)
set(models "${PROJECT_SOURCE_DIR}/tests/models")

# Each suite is a file, and a process of its own under ctest.
set(suites concurrency)
if(NOT ETPROF_SANITIZE STREQUAL "thread")  # The others give it nothing to find.
  list(APPEND suites atomic_file backend_events capture context files inputs journal lifetime
                     out_of_memory pacing sampling shared_reads text thread_pool tracer_swap values)
endif()
if(NOT ETPROF_SANITIZE)  # A thread that it freezes may hold a lock of the sanitizer's allocator.
  list(APPEND suites side_by_side)
endif()
list(TRANSFORM suites APPEND _test.cpp OUTPUT_VARIABLE sources)

add_executable(etprof_tests ${sources} support/main.cpp support/models.cpp
                            support/scripted_backend.cpp support/trace.cpp)
target_include_directories(etprof_tests SYSTEM PRIVATE "${DOCTEST_INCLUDE_DIR}")
target_include_directories(etprof_tests PRIVATE .)
target_link_libraries(etprof_tests PRIVATE etprof_job_parts)
target_compile_definitions(etprof_tests PRIVATE ETPROF_MODELS="${models}"
                           ETPROF_SANITIZE="${ETPROF_SANITIZE}"
                           DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
# The core is optimised as it ships. Optimising the tests would only lengthen the build.
target_compile_options(etprof_tests PRIVATE -O0)
set_target_properties(etprof_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(suite ${suites})
  add_test(NAME ${suite} COMMAND etprof_tests --source-file=*/${suite}_test.cpp)
  set_tests_properties(${suite} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()

if(NOT ETPROF_SANITIZE)
  add_executable(etprof_exit_test exit_test.cpp)
  target_link_libraries(etprof_exit_test PRIVATE etprof_runner_parts)
  add_test(NAME exit COMMAND etprof_exit_test "${models}/convnet_xnnpack.pte")

  if(LINUX)  # It replaces libc's clock.
    add_executable(etprof_sleep_test sleep_test.cpp)
    target_link_libraries(etprof_sleep_test PRIVATE etprof_runner_parts)
    add_test(NAME sleep COMMAND etprof_sleep_test "${models}/add.pte")
  endif()

  # It replaces a function of a shared library, which takes ELF's lookup of symbols.
  if(LINUX AND TARGET executorch::runtime)
    add_executable(etprof_no_pool_test no_pool_test.cpp)
    target_link_libraries(etprof_no_pool_test PRIVATE etprof_internal)
    add_test(NAME no_pool COMMAND etprof_no_pool_test "${models}/add.pte")
  endif()
endif()

if(ETPROF_FUZZ)
  target_compile_options(etprof_tests PRIVATE -fno-sanitize=undefined,fuzzer-no-link)
  add_subdirectory(fuzz)
endif()
