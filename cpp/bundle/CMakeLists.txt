# What only the bundle, which runs on phones, needs.
add_library(etprof_spin SHARED spin.cpp)
target_link_libraries(etprof_spin PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(etprof_spin PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
