# The native runtime: it takes the steps of the harness's jobs.
add_library(etprof_job_parts STATIC feeder.cpp generation.cpp invocation.cpp pacing.cpp scoring.cpp
                                    step.cpp)
target_include_directories(etprof_job_parts PUBLIC .)
target_link_libraries(etprof_job_parts PUBLIC etprof_runner_parts)
set_target_properties(etprof_job_parts PROPERTIES UNITY_BUILD ON)

add_executable(etprof_job main.cpp)
target_link_libraries(etprof_job PRIVATE etprof_job_parts)
