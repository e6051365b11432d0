# What each run, or each event of a trace, passes through.
set(running
  src/profiling/capture.cpp
  src/profiling/clock.cpp
  src/profiling/contents.cpp
  src/profiling/context.cpp
  src/profiling/etdump_writer.cpp
  src/profiling/journal.cpp
  src/profiling/method_profile.cpp
  src/profiling/recorder.cpp
  src/profiling/run.cpp
  src/profiling/run_queues.cpp
  src/profiling/tracer_swap.cpp
  src/model/call.cpp
  src/model/inputs.cpp
  src/model/loaded_method.cpp
  src/model/model.cpp
  src/model/thread_pool.cpp
  src/model/value.cpp)
# What serves a load, a failure, a change of the switch or a trailer, and so is compiled for size.
set(loading
  src/base/atomic_file.cpp
  src/base/constant_memory.cpp
  src/base/error.cpp
  src/base/log.cpp
  src/base/runtime.cpp
  src/base/system.cpp
  src/base/text.cpp
  src/profiling/model_quotas.cpp
  src/profiling/profiler.cpp
  src/profiling/trace_file.cpp
  src/profiling/tracer_probe.cpp
  src/profiling/trailer.cpp
  src/model/backend_options.cpp
  src/model/data_files.cpp
  src/model/file_index.cpp
  src/model/load_failure.cpp
  src/model/loaded_program.cpp
  src/model/method_memory.cpp
  src/model/shared_state.cpp
  src/model/source_loader.cpp)
add_library(etprof_loading OBJECT ${loading})
if(NOT ETPROF_SANITIZE)
  target_compile_options(etprof_loading PRIVATE $<$<CONFIG:Release>:-Os>)
endif()
add_library(etprof_core STATIC ${running} $<TARGET_OBJECTS:etprof_loading>)
foreach(part etprof_loading etprof_core)
  target_include_directories(${part} PUBLIC include PRIVATE src generated)
  target_link_libraries(${part} PRIVATE etprof_executorch)
  target_compile_definitions(${part} PRIVATE ETPROF_VERSION="${ETPROF_VERSION}"
                                             ETPROF_EXECUTORCH_VERSION="${executorch_VERSION}")
  # One large unit builds several times faster than many that each parse ExecuTorch's headers.
  set_target_properties(${part} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endforeach()
# The benchmark replaces this one.
set_source_files_properties(src/model/call.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# For the programs of this project that reach below the public headers.
add_library(etprof_internal INTERFACE)
target_include_directories(etprof_internal INTERFACE src generated)
target_link_libraries(etprof_internal INTERFACE etprof_core etprof_executorch)

# The tests and benchmarks use these too.
add_library(etprof_runner_parts STATIC
  executor_runner/bundled_case.cpp
  executor_runner/flags.cpp
  executor_runner/input_data.cpp
  executor_runner/library.cpp
  executor_runner/tensor_text.cpp)
target_include_directories(etprof_runner_parts PUBLIC executor_runner)
target_link_libraries(etprof_runner_parts PUBLIC etprof_internal PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(etprof_runner_parts PROPERTIES UNITY_BUILD ON)

add_executable(executor_runner executor_runner/main.cpp)
target_link_libraries(executor_runner PRIVATE etprof_runner_parts)

add_subdirectory(job)
