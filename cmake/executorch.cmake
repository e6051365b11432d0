# Defines etprof_executorch: the runtime with every backend and CPU kernel that the package offers.
# The package is either PyPI's wheel (shared libraries) or an install prefix (static ones).

find_package(executorch CONFIG REQUIRED)
find_package(Threads REQUIRED)
add_library(etprof_executorch INTERFACE)

if(TARGET executorch::runtime)
  # These targets bring --no-as-needed with them, without which nothing registers itself.
  set(libraries ${EXECUTORCH_LIBRARIES} ${EXECUTORCH_QUANTIZED_KERNELS_LIBRARY})
  list(REMOVE_ITEM libraries executorch::etdump)
else()
  foreach(required executorch extension_flat_tensor extension_threadpool)
    if(NOT TARGET ${required})
      message(FATAL_ERROR "The ExecuTorch at ${executorch_DIR} lacks the library ${required}. "
                          "Build it again with the options in docs/android-build.md.")
    endif()
    list(APPEND libraries ${required})
  endforeach()

  # Registering an operator twice aborts, so take only the best set of CPU kernels.
  if(TARGET optimized_native_cpu_ops_lib)
    set(cpu_kernels optimized_native_cpu_ops_lib)
  else()
    set(cpu_kernels portable_ops_lib)
  endif()
  foreach(library executorch ${cpu_kernels} quantized_ops_lib xnnpack_backend vulkan_backend
                  qnn_executorch_backend neuron_backend enn_backend)
    if(NOT TARGET ${library})
      continue()
    endif()
    list(APPEND libraries ${library})
    # Nothing refers to the objects that register kernels and backends, so the linker must be told
    # to keep them. A prefix may say so already, and twice would define their symbols twice.
    get_target_property(type ${library} TYPE)
    get_target_property(link_options ${library} INTERFACE_LINK_OPTIONS)
    if(type STREQUAL "STATIC_LIBRARY" AND NOT link_options MATCHES "whole-archive")
      target_link_options(etprof_executorch INTERFACE
                          "LINKER:--whole-archive,$<TARGET_FILE:${library}>,--no-whole-archive")
    endif()
  endforeach()
  target_include_directories(etprof_executorch SYSTEM INTERFACE ${EXECUTORCH_INCLUDE_DIRS})
  target_compile_definitions(etprof_executorch INTERFACE C10_USING_CUSTOM_GENERATED_MACROS)
endif()

target_link_libraries(etprof_executorch INTERFACE ${libraries} Threads::Threads
                                                  $<$<BOOL:${ANDROID}>:log>)
