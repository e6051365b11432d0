add_library(etprof SHARED generated/bindings.cpp convert.cpp errors.cpp frame.cpp model.cpp
                          on_load.cpp profiler.cpp runtime.cpp)
target_include_directories(etprof PRIVATE .)
target_link_libraries(etprof PRIVATE etprof_core etprof_executorch)
# No run passes through these, so they are compiled for size.
if(NOT ETPROF_SANITIZE)
  set_source_files_properties(errors.cpp on_load.cpp profiler.cpp runtime.cpp
                              PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
endif()

# Java looks for this resource on its class path, under one name on every desktop.
set_target_properties(etprof PROPERTIES SUFFIX .so INSTALL_RPATH "$ORIGIN"
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/classpath/etprof-native")
install(TARGETS etprof LIBRARY DESTINATION . COMPONENT natives)

# The NDK brings its own jni.h. FindJNI would also want libraries, which a cross build lacks.
if(NOT ANDROID)
  set(JAVA_HOME "$ENV{JAVA_HOME}" CACHE PATH "The JDK whose jni.h is used")
  if(NOT EXISTS "${JAVA_HOME}/include/jni.h")
    message(FATAL_ERROR "JAVA_HOME ('${JAVA_HOME}') has no include/jni.h. Set it to a JDK, "
                        "or configure with -DETPROF_JNI=OFF.")
  endif()
  string(TOLOWER "${CMAKE_SYSTEM_NAME}" system)
  target_include_directories(etprof SYSTEM PRIVATE "${JAVA_HOME}/include"
                                                   "${JAVA_HOME}/include/${system}")
endif()

if(APPLE)
  target_link_options(etprof PRIVATE LINKER:-exported_symbol,_JNI_OnLoad)
else()
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  # nodelete: ExecuTorch keeps our log hook even if the class loader is collected.
  target_link_options(etprof PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
  set_target_properties(etprof PROPERTIES LINK_DEPENDS "${exports}")
  # A native method with no definition must fail here, not in an app. Sanitizers link late.
  if(NOT ETPROF_SANITIZE)
    target_link_options(etprof PRIVATE LINKER:--no-undefined)
  endif()
endif()
