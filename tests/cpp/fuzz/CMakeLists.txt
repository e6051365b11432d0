# ctest runs each for a fixed number of inputs. To search longer, run bin/fuzz_NAME with a folder.
file(GLOB file_index_seeds "${models}/*.ptd" "${models}/add.pte" "${models}/dtypes.pte"
                           "${models}/lookup.pte" "${models}/split_xnnpack.pte")
set(runner_inputs_seeds "${models}/add.pte")
set(runner_flags_seeds "${CMAKE_CURRENT_SOURCE_DIR}/flags.seed")
set(text_seeds "${CMAKE_CURRENT_SOURCE_DIR}/flags.seed")

foreach(name file_index runner_flags runner_inputs text)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE etprof_runner_parts)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  list(JOIN ${name}_seeds "," seeds)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -seed=1 -runs=10000 -verbosity=0
                                     -seed_inputs=${seeds})
endforeach()
