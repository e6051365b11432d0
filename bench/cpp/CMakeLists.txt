add_executable(etprof_timer timer.cpp peers.cpp writer_stall.cpp)
target_link_libraries(etprof_timer PRIVATE etprof_runner_parts executorch::etdump)
set_target_properties(etprof_timer PROPERTIES UNITY_BUILD ON)

add_library(etprof_counted_main OBJECT counted.cpp)
target_link_libraries(etprof_counted_main PUBLIC etprof_runner_parts)
add_executable(etprof_counted_full)
target_link_libraries(etprof_counted_full PRIVATE etprof_counted_main)

# The same, with profiling compiled out: this call.cpp takes the place of the library's.
add_executable(etprof_counted_bare "${PROJECT_SOURCE_DIR}/cpp/src/model/call.cpp")
target_compile_definitions(etprof_counted_bare PRIVATE ETPROF_NO_PROFILER)
target_link_libraries(etprof_counted_bare PRIVATE etprof_counted_main)
