# Compiler and linker options for every target of this project.

# -O2 keeps the library small; its hot paths have no loop for -O3 to improve.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options(-Wall -Wextra -Wshadow -ffunction-sections -fdata-sections)

# A user's newer compiler may warn about more, which must not stop their build.
if(ETPROF_TESTS)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()

if(APPLE)
  add_link_options(LINKER:-dead_strip)
else()
  add_link_options(LINKER:--gc-sections)
endif()
if(ANDROID)
  # Phones with 16 KB pages refuse a library that is aligned to less.
  add_link_options(LINKER:-z,max-page-size=16384 LINKER:-z,common-page-size=16384)
endif()

if(ETPROF_SANITIZE)
  add_compile_options(-fsanitize=${ETPROF_SANITIZE} -fno-sanitize-recover=all -O1 -g1
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ETPROF_SANITIZE})
endif()
if(ETPROF_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
