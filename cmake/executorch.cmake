# Defines etprof_executorch: the runtime with every backend and CPU kernel that the package offers.
# The package is either PyPI's wheel (shared libraries) or an install prefix (static ones).

set(ETPROF_SPARE_HEADERS "" CACHE PATH "ExecuTorch's headers, for those that a prefix lacks")

find_package(Threads REQUIRED)
find_package(executorch CONFIG REQUIRED)
add_library(etprof_executorch INTERFACE)

# Nothing refers to the objects that register kernels and backends, so the linker must be told to
# keep them. Where a prefix says so itself, its option breaks on a space in the path: replace it.
function(etprof_keep_whole archive)
  get_property(options TARGET ${archive} PROPERTY INTERFACE_LINK_OPTIONS)
  list(FILTER options EXCLUDE REGEX "whole-archive")
  set_property(TARGET ${archive} PROPERTY INTERFACE_LINK_OPTIONS ${options}
    "SHELL:LINKER:--whole-archive \"$<TARGET_FILE:${archive}>\" LINKER:--no-whole-archive")
endfunction()

if(TARGET executorch::runtime)
  # These targets bring --no-as-needed with them, without which nothing registers itself.
  set(libraries ${EXECUTORCH_LIBRARIES} ${EXECUTORCH_QUANTIZED_KERNELS_LIBRARY})
  # The CUDA backend needs a library of NVIDIA's, so it is loaded only for a model that uses it.
  list(REMOVE_ITEM libraries executorch::etdump executorch::backend_cuda executorch::extension_cuda)
else()
  set(libraries executorch extension_flat_tensor extension_threadpool)
  foreach(library IN LISTS libraries)
    if(NOT TARGET ${library})
      message(FATAL_ERROR "The ExecuTorch at ${executorch_DIR} lacks the library ${library}. "
                          "Build it again with the options in docs/android-build.md.")
    endif()
  endforeach()

  # Registering an operator twice aborts, so take only the best set of CPU kernels.
  if(TARGET optimized_native_cpu_ops_lib)
    set(cpu_kernels optimized_native_cpu_ops_lib)
  else()
    set(cpu_kernels portable_ops_lib)
  endif()
  # What ExecuTorch's own Android library links, so that the same models run.
  set(registering executorch ${cpu_kernels} quantized_ops_lib custom_ops xnnpack_backend
                  vulkan_backend qnn_executorch_backend neuron_backend enn_backend)
  foreach(library IN LISTS registering ITEMS XNNPACK xnnpack-microkernels-prod kleidiai)
    if(TARGET ${library})
      # Their compiler flags are no business of our code.
      list(APPEND libraries "$<LINK_ONLY:${library}>")
      get_target_property(type ${library} TYPE)
      if(library IN_LIST registering AND type STREQUAL "STATIC_LIBRARY")
        etprof_keep_whole(${library})
      endif()
    endif()
  endforeach()
  target_include_directories(etprof_executorch SYSTEM INTERFACE ${EXECUTORCH_INCLUDE_DIRS}
                                                                ${ETPROF_SPARE_HEADERS})
  # The library itself was compiled with both, and inline code must agree with it.
  target_compile_definitions(etprof_executorch INTERFACE C10_USING_CUSTOM_GENERATED_MACROS
                                                         ET_EVENT_TRACER_ENABLED)
endif()

target_link_libraries(etprof_executorch INTERFACE ${libraries} Threads::Threads
                                                  $<$<BOOL:${ANDROID}>:log>)
